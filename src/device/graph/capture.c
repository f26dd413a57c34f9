// Stream capture: work goes into a graph, and calls that would wait for it are refused.
#include "device/graph/capture.h"

#include "base/memory.h"
#include "base/vec.h"
#include "device/graph/graph.h"
#include "device/handle.h"
#include "device/schedule/event.h"

typedef struct Capture {
    uint64_t id;
    Graph *graph;
    bool owns_graph;
    enum cudaStreamCaptureMode mode;
    uint32_t thread;
    const char *spoilt_by; // a call
    Queue **streams;       // the one that began it, and then those that have joined
} Capture;

static Capture **captures;

static const char MOVE_OUT[] =
    "make that call before cudaStreamBeginCapture, or after cudaStreamEndCapture.";
static const char USE_OWN_STREAM[] =
    "pass the captured stream to every launch and Async call in the capture.";

static cudaError_t spoil(Capture *capture, cudaError_t error) {
    if (!capture->spoilt_by) capture->spoilt_by = this_thread.call.name;
    return error;
}

static cudaError_t refuse_spoilt(const Capture *capture) {
    if (!capture->spoilt_by) return cudaSuccess;
    return FAIL(cudaErrorStreamCaptureInvalidated, "mend that call, whose error comes first.",
                "an earlier call of %s failed, and so spoilt the capture", capture->spoilt_by);
}

static Capture *capture_of_event(const Event *event) {
    arreach(capture, captures) {
        if ((*capture)->id == event->capture) return *capture;
    }
    return NULL;
}

static void add_tips(Queue *queue, Node *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool known = false;
        arreach(tip, queue->tips) known |= *tip == nodes[i];
        if (!known) arrput(queue->tips, nodes[i]);
    }
}

// ---- What is captured ----

cudaError_t capture_add(Queue *queue, Work work) {
    if (queue->capture->spoilt_by) return work_refuse(work, refuse_spoilt(queue->capture));
    Node *node;
    TRY(graph_add(&node, queue->capture->graph, queue->tips, arrlenu(queue->tips), work));
    if (work.kind != WORK_KERNEL) node->context = queue->context;
    if (work.kind == WORK_KERNEL && queue->priority)
        node_hints(node)[cudaLaunchAttributePriority].priority = queue->priority;
    arrfree(queue->tips);
    arrput(queue->tips, node);
    return cudaSuccess;
}

cudaError_t capture_mark(Queue *queue, Event *event) {
    TRY(refuse_spoilt(queue->capture));
    task_release(event->task);
    event->task = NULL;
    event->capture = queue->capture->id;
    arrfree(event->tips);
    arreach(tip, queue->tips) arrput(event->tips, *tip);
    return cudaSuccess;
}

cudaError_t capture_await(Queue *queue, Event *event) {
    Capture *capture = capture_of_event(event);
    if (!capture && event->capture)
        return INVALID("record the event again.",
                       "the event was last recorded in a capture that has ended");
    if (!capture && !event->task) return cudaSuccess;
    if (!capture)
        return FAIL(spoil(queue->capture, cudaErrorStreamCaptureIsolation),
                    "wait before the capture, or pass cudaEventWaitExternal.",
                    "the stream is being captured, and the event was recorded outside the capture");
    if (queue->kind == STREAM_DEFAULT)
        return FAIL(spoil(capture, cudaErrorStreamCaptureImplicit), USE_OWN_STREAM,
                    "the event was recorded in a capture, which the default stream cannot join");
    if (queue->capture && queue->capture != capture)
        return FAIL(spoil(capture, spoil(queue->capture, cudaErrorStreamCaptureMerge)), NULL,
                    "the stream and the event are in different captures");
    if (!queue->capture) arrput(capture->streams, queue);
    queue->capture = capture;
    add_tips(queue, event->tips, arrlenu(event->tips));
    return cudaSuccess;
}

// ---- What is refused ----

#define DEFAULT_IS_UNUSABLE \
    "the call uses the default stream while a blocking stream is being captured"

// Whether `queue` is a legacy stream, which would wait for one of the capture's.
static bool holds_up(const Capture *capture, const Queue *queue) {
    if (queue->kind != STREAM_DEFAULT) return false;
    arreach(other, capture->streams) {
        if ((*other)->kind == STREAM_BLOCKING && (*other)->context == queue->context) return true;
    }
    return false;
}

cudaError_t capture_refuse_use(const Queue *queue) {
    if (queue->capture)
        return FAIL(spoil(queue->capture, cudaErrorStreamCaptureUnsupported), MOVE_OUT,
                    "the stream is being captured, and this call cannot be");
    cudaError_t result = cudaSuccess;
    arreach(capture, captures) {
        if (holds_up(*capture, queue))
            result = FAIL(spoil(*capture, cudaErrorStreamCaptureImplicit), USE_OWN_STREAM,
                          DEFAULT_IS_UNUSABLE);
    }
    return result;
}

cudaError_t capture_refuse_event(Event *event) {
    Capture *capture = capture_of_event(event);
    return capture ? FAIL(spoil(capture, cudaErrorCapturedEvent), MOVE_OUT,
                          "the event was recorded in a capture, where no work runs")
                   : cudaSuccess;
}

cudaError_t capture_refuse_device_wait(const Context *context) {
    cudaError_t result = cudaSuccess;
    arreach(capture, captures) {
        if ((*capture)->streams[0]->context == context)
            result = FAIL(spoil(*capture, cudaErrorStreamCaptureUnsupported), MOVE_OUT,
                          "the call waits for the device, one of whose streams is being captured");
    }
    return result;
}

cudaError_t capture_refuse_unsafe_call(void) {
    cudaError_t result = cudaSuccess;
    if (this_thread.capture_mode == cudaStreamCaptureModeRelaxed) return result;
    arreach(entry, captures) {
        Capture *capture = *entry;
        bool forbids = capture->thread == this_thread.id
                           ? capture->mode != cudaStreamCaptureModeRelaxed
                           : capture->mode == cudaStreamCaptureModeGlobal &&
                                 this_thread.capture_mode == cudaStreamCaptureModeGlobal;
        if (forbids)
            result = FAIL(spoil(capture, cudaErrorStreamCaptureUnsupported), MOVE_OUT,
                          "a stream is being captured by %s thread, and this call cannot be",
                          capture->thread == this_thread.id ? "this" : "another");
    }
    return result;
}

// ---- Beginning and ending ----

// `graph` is NULL for a new one.
static cudaError_t begin(Queue *queue, Graph *graph, Node *const *after, size_t count,
                         enum cudaStreamCaptureMode mode) {
    static uint64_t last_id;
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (mode > cudaStreamCaptureModeRelaxed || (count && !after)) return cudaErrorInvalidValue;
    if (queue->kind == STREAM_DEFAULT)
        return FAIL(cudaErrorStreamCaptureUnsupported, "capture a stream from cudaStreamCreate.",
                    "the legacy default stream cannot be captured");
    if (queue->capture)
        return FAIL(cudaErrorIllegalState, NULL, "the stream is already being captured");
    Capture *capture = queue->capture = xmalloc(sizeof *capture);
    *capture = (Capture){.id = ++last_id,
                         .graph = graph ? graph : graph_new(),
                         .owns_graph = !graph,
                         .mode = mode,
                         .thread = this_thread.id};
    arrput(capture->streams, queue);
    arrput(captures, capture);
    add_tips(queue, after, count);
    return cudaSuccess;
}

// Whether the first stream follows all that the others captured.
static bool is_joined(const Capture *capture) {
    const Queue *first = capture->streams[0];
    bool joined = true;
    for (ptrdiff_t i = 1; i < arrlen(capture->streams); i++) {
        arreach(tip, capture->streams[i]->tips) {
            bool followed = !handle_is(*tip, HANDLE_NODE) || arrlen((*tip)->before);
            arreach(own, first->tips) followed |= *own == *tip;
            joined &= followed;
        }
    }
    return joined;
}

static void dissolve(Capture *capture) {
    arreach(queue, capture->streams) {
        (*queue)->capture = NULL;
        arrfree((*queue)->tips);
    }
    for (ptrdiff_t i = arrlen(captures) - 1; i >= 0; i--)
        if (captures[i] == capture) arrdelswap(captures, i);
    if (capture->owns_graph && handle_is(capture->graph, HANDLE_GRAPH)) graph_free(capture->graph);
    arrfree(capture->streams);
    free(capture);
}

static cudaError_t end(Queue *queue, cudaGraph_t *graph) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    Capture *capture = queue->capture;
    if (!capture) return FAIL(cudaErrorIllegalState, NULL, "the stream is not being captured");
    if (queue != capture->streams[0])
        return FAIL(spoil(capture, cudaErrorStreamCaptureUnmatched),
                    "end it in the stream where it began.", "this stream only joined the capture");
    if (capture->thread != this_thread.id && capture->mode != cudaStreamCaptureModeRelaxed)
        return FAIL(spoil(capture, cudaErrorStreamCaptureWrongThread),
                    "end it on that thread, or begin it with cudaStreamCaptureModeRelaxed.",
                    "another thread began the capture");
    cudaError_t result = refuse_spoilt(capture);
    if (!result && !is_joined(capture))
        result =
            FAIL(cudaErrorStreamCaptureUnjoined,
                 "record an event in that stream, and have this one wait for it.",
                 "another stream joined the capture, and this one has not waited for its work");
    if (graph) *graph = result ? NULL : capture->graph;
    if (graph && !result) capture->owns_graph = false;
    dissolve(capture);
    return result;
}

void capture_leave(Queue *queue) {
    Capture *capture = queue->capture;
    if (!capture) return;
    if (queue == capture->streams[0]) return dissolve(capture);
    for (ptrdiff_t i = arrlen(capture->streams) - 1; i > 0; i--)
        if (capture->streams[i] == queue) arrdel(capture->streams, i);
}

static cudaError_t exchange_mode(enum cudaStreamCaptureMode *mode) {
    if (!mode || *mode > cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
    enum cudaStreamCaptureMode before = this_thread.capture_mode;
    this_thread.capture_mode = *mode;
    return PUT(mode, before);
}

STREAM_API(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
           begin(queue_of(stream), NULL, NULL, 0, mode));
STREAM_API(cudaStreamBeginCaptureToGraph,
           (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after, IGNORED_EDGE_DATA,
            size_t count, enum cudaStreamCaptureMode mode),
           handle_check(graph, HANDLE_GRAPH) ? begin(queue_of(stream), graph, after, count, mode)
                                             : cudaErrorInvalidValue);
STREAM_API(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
           end(queue_of(stream), graph));
QUERY_API(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode * mode),
          exchange_mode(mode));

// ---- Looking in ----

typedef struct {
    enum cudaStreamCaptureStatus *status;
    unsigned long long *id;
    cudaGraph_t *graph;
    const cudaGraphNode_t **tips;
    const cudaGraphEdgeData **edge_data;
    size_t *count;
} Answers;

static cudaError_t get_info(const Queue *queue, Answers answers) {
    static _Thread_local cudaGraphEdgeData *plain_edges;
    if (!queue) return cudaErrorInvalidResourceHandle;
    arreach(other, captures) {
        if (holds_up(*other, queue))
            return FAIL(cudaErrorStreamCaptureImplicit, NULL, DEFAULT_IS_UNUSABLE);
    }
    const Capture *capture = queue->capture;
    TRY(PUT(answers.status, !capture             ? cudaStreamCaptureStatusNone
                            : capture->spoilt_by ? cudaStreamCaptureStatusInvalidated
                                                 : cudaStreamCaptureStatusActive));
    if (!capture) return cudaSuccess;
    while (arrlen(plain_edges) < arrlen(queue->tips)) arrput(plain_edges, (cudaGraphEdgeData){0});
    if (answers.id) *answers.id = capture->id;
    if (answers.graph) *answers.graph = capture->graph;
    if (answers.tips) *answers.tips = queue->tips;
    if (answers.edge_data) *answers.edge_data = plain_edges;
    if (answers.count) *answers.count = arrlenu(queue->tips);
    return cudaSuccess;
}

static cudaError_t update_tips(Queue *queue, Node *const *nodes, size_t count, unsigned flags) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (!queue->capture)
        return FAIL(cudaErrorIllegalState, NULL, "the stream is not being captured");
    if (count && !nodes) return cudaErrorInvalidValue;
    // The nodes may be the stream's own tips, from cudaStreamGetCaptureInfo.
    Node **before = queue->tips;
    queue->tips = NULL;
    if (flags != cudaStreamSetCaptureDependencies) add_tips(queue, before, arrlenu(before));
    add_tips(queue, nodes, count);
    arrfree(before);
    return cudaSuccess;
}

#define INFO                                                                           \
    cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id, \
        cudaGraph_t *graph, const cudaGraphNode_t **tips
#define GET_INFO(edge_data) \
    get_info(queue_of(stream), (Answers){status, id, graph, tips, edge_data, count})

STREAM_API(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
           get_info(queue_of(stream), (Answers){.status = status}));
REVISED_STREAM_API(cudaStreamGetCaptureInfo, _v3,
                   (INFO, const cudaGraphEdgeData **edge_data, size_t *count), GET_INFO(edge_data));
ENTRY_POINT(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo, CALL_NEEDS_CONTEXT,
            (INFO, size_t *count), GET_INFO(NULL));
ENTRY_POINT(cudaStreamGetCaptureInfo_v2_ptsz, cudaStreamGetCaptureInfo, PER_THREAD,
            (INFO, size_t *count), GET_INFO(NULL));
REVISED_STREAM_API(cudaStreamUpdateCaptureDependencies, _v2,
                   (cudaStream_t stream, cudaGraphNode_t *nodes, IGNORED_EDGE_DATA, size_t count,
                    unsigned flags),
                   update_tips(queue_of(stream), nodes, count, flags));
CUDA12_STREAM_API(cudaStreamUpdateCaptureDependencies,
                  (cudaStream_t stream, cudaGraphNode_t *nodes, size_t count, unsigned flags),
                  update_tips(queue_of(stream), nodes, count, flags));
