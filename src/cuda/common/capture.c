// The functions that begin, end and look into the capture of a stream.
#include "device/graph/capture.h"

#include "base/vec.h"
#include "cuda/common/api.h"

static Status exchange_capture_mode(enum cudaStreamCaptureMode *mode) {
    TRY(NEEDS_PLACE(mode));
    enum cudaStreamCaptureMode before = thread_caller()->capture_mode;
    thread_caller()->capture_mode = *mode;
    return PUT(mode, before);
}

BOTH_IN_STREAM(cudaStreamBeginCapture, cuStreamBeginCapture_v2,
               (cudaStream_t stream, enum cudaStreamCaptureMode mode),
               IN_STREAM(stream, capture_begin(thread_caller(), queue, NULL, NULL, 0, mode)));
BOTH_IN_STREAM(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
               (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
                IGNORED_EDGE_DATA, size_t count, enum cudaStreamCaptureMode mode),
               handle_check(graph, HANDLE_GRAPH)
                   ?: IN_STREAM(stream,
                                capture_begin(thread_caller(), queue, graph, after, count, mode)));
BOTH_IN_STREAM(cudaStreamEndCapture, cuStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
               IN_STREAM(stream, capture_end(thread_caller(), queue, graph)));
BOTH_QUERY(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,
           (enum cudaStreamCaptureMode * mode), exchange_capture_mode(mode));

// ---- Looking in ----

typedef struct {
    enum cudaStreamCaptureStatus *status;
    unsigned long long *id;
    cudaGraph_t *graph;
    const cudaGraphNode_t **tips;
    const cudaGraphEdgeData **edge_data;
    size_t *count;
} CaptureAnswers;

static Status get_capture_info(cudaStream_t stream, CaptureAnswers answers) {
    static _Thread_local cudaGraphEdgeData *plain_edges;
    Queue *queue;
    TRY(thread_queue(stream, &queue) ?: capture_refuse_question(queue));
    const Capture *capture = queue->capture;
    TRY(PUT(answers.status, !capture             ? cudaStreamCaptureStatusNone
                            : capture->spoilt_by ? cudaStreamCaptureStatusInvalidated
                                                 : cudaStreamCaptureStatusActive));
    if (!capture) return STATUS_OK;
    while (arrlen(plain_edges) < arrlen(queue->tips)) arrput(plain_edges, (cudaGraphEdgeData){0});
    if (answers.id) *answers.id = capture->id;
    if (answers.graph) *answers.graph = capture->graph;
    if (answers.tips) *answers.tips = queue->tips;
    if (answers.edge_data) *answers.edge_data = plain_edges;
    if (answers.count) *answers.count = arrlenu(queue->tips);
    return STATUS_OK;
}

#define INFO                                                                           \
    cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id, \
        cudaGraph_t *graph, const cudaGraphNode_t **tips
#define GET_INFO(edge_data) \
    get_capture_info(stream, (CaptureAnswers){status, id, graph, tips, edge_data, count})

BOTH_IN_STREAM(cudaStreamIsCapturing, cuStreamIsCapturing,
               (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
               get_capture_info(stream, (CaptureAnswers){.status = status}));
BOTH_REVISED_IN_STREAM(cudaStreamGetCaptureInfo, _v3, cuStreamGetCaptureInfo_v3,
                       (INFO, const cudaGraphEdgeData **edge_data, size_t *count),
                       GET_INFO(edge_data));
ENTRY_POINT(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo, CALL_NEEDS_CONTEXT,
            (INFO, size_t *count), GET_INFO(NULL));
ENTRY_POINT(cudaStreamGetCaptureInfo_v2_ptsz, cudaStreamGetCaptureInfo, PER_THREAD,
            (INFO, size_t *count), GET_INFO(NULL));
BOTH_REVISED_IN_STREAM(
    cudaStreamUpdateCaptureDependencies, _v2, cuStreamUpdateCaptureDependencies_v2,
    (cudaStream_t stream, cudaGraphNode_t *nodes, IGNORED_EDGE_DATA, size_t count, unsigned flags),
    IN_STREAM(stream,
              capture_add_tips(queue, nodes, count, flags == cudaStreamSetCaptureDependencies)));
BOTH_CUDA12_IN_STREAM(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies,
                      (cudaStream_t stream, cudaGraphNode_t *nodes, size_t count, unsigned flags),
                      IN_STREAM(stream,
                                capture_add_tips(queue, nodes, count,
                                                 flags == cudaStreamSetCaptureDependencies)));
DRIVER_STREAM_API(cuStreamGetCaptureInfo_v2, (INFO, size_t *count), GET_INFO(NULL));
