// Stream capture: work goes into a graph, and calls that would wait for it are refused.
#include "device/graph/capture.h"

#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "gpu/stream_order.h"

static Capture **captures;

static const char MOVE_OUT[] =
    "make that call before cudaStreamBeginCapture, or after cudaStreamEndCapture.";

static const char USE_OWN_STREAM[] =
    "pass the captured stream to every launch and Async call in the capture.";

static cudaError_t spoil_capture(const DeviceCaller *caller, Capture *capture, cudaError_t code) {
    if (!capture->spoilt_by) capture->spoilt_by = caller->name;
    return code;
}

void capture_note_failure(const DeviceCaller *caller, const Queue *queue) {
    if (queue->capture) spoil_capture(caller, queue->capture, cudaSuccess);
}

static Status refuse_spoilt_capture(const Capture *capture) {
    if (!capture->spoilt_by) return STATUS_OK;
    return FAIL(cudaErrorStreamCaptureInvalidated, "mend that call, whose error comes first.",
                "an earlier call of %s failed, and so spoilt the capture", capture->spoilt_by);
}

static Capture *capture_of_event(const Event *event) {
    arreach(capture, captures) {
        if ((*capture)->id == event->capture) return *capture;
    }
    return NULL;
}

static void add_tips(Queue *queue, GraphNode *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool known = false;
        arreach(tip, queue->tips) known |= *tip == nodes[i];
        if (!known) arrput(queue->tips, nodes[i]);
    }
}

// ---- What is captured ----

Status capture_add(Queue *queue, DeviceWork work) {
    if (queue->capture->spoilt_by)
        return graph_work_refuse(work, refuse_spoilt_capture(queue->capture));
    GraphNode *node;
    TRY(graph_add_node(queue->capture->graph, queue->tips, arrlenu(queue->tips), work,
                       queue->context, &node));
    if (work.kind == WORK_KERNEL && queue->priority)
        node_hints(node)[cudaLaunchAttributePriority].priority = queue->priority;
    arrfree(queue->tips);
    arrput(queue->tips, node);
    return STATUS_OK;
}

Status capture_mark(Queue *queue, Event *event) {
    TRY(refuse_spoilt_capture(queue->capture));
    task_assign(&event->task, NULL);
    event->capture = queue->capture->id;
    arrfree(event->tips);
    arreach(tip, queue->tips) arrput(event->tips, *tip);
    return STATUS_OK;
}

Status capture_await(const DeviceCaller *caller, Queue *queue, Event *event) {
    Capture *capture = capture_of_event(event);
    if (!capture && event->capture)
        return INVALID("record the event again.",
                       "the event was last recorded in a capture that has ended");
    if (!capture && !event->task) return STATUS_OK;
    if (!capture)
        return FAIL(spoil_capture(caller, queue->capture, cudaErrorStreamCaptureIsolation),
                    "wait before the capture, or pass cudaEventWaitExternal.",
                    "the stream is being captured, and the event was recorded outside the capture");
    if (queue->kind == STREAM_DEFAULT)
        return FAIL(spoil_capture(caller, capture, cudaErrorStreamCaptureImplicit), USE_OWN_STREAM,
                    "the event was recorded in a capture, which the default stream cannot join");
    if (queue->capture && queue->capture != capture)
        return FAIL(
            spoil_capture(caller, capture,
                          spoil_capture(caller, queue->capture, cudaErrorStreamCaptureMerge)),
            NULL, "the stream and the event are in different captures");
    if (!queue->capture) arrput(capture->streams, queue);
    queue->capture = capture;
    add_tips(queue, event->tips, arrlenu(event->tips));
    return STATUS_OK;
}

Status capture_add_tips(Queue *queue, GraphNode *const *nodes, size_t count, bool replace) {
    if (!queue->capture)
        return FAIL(cudaErrorIllegalState, NULL, "the stream is not being captured");
    if (count && !nodes) return FAILED(cudaErrorInvalidValue);
    // The nodes may be the stream's own tips, from cudaStreamGetCaptureInfo.
    GraphNode **before = queue->tips;
    queue->tips = NULL;
    if (!replace) add_tips(queue, before, arrlenu(before));
    add_tips(queue, nodes, count);
    arrfree(before);
    return STATUS_OK;
}

// ---- What is refused ----

#define DEFAULT_IS_UNUSABLE \
    "the call uses the default stream while a blocking stream is being captured"

// Whether `queue` is a legacy stream, which would wait for one of the capture's.
static bool capture_holds_up(const Capture *capture, const Queue *queue) {
    if (queue->kind != STREAM_DEFAULT) return false;
    arreach(other, capture->streams) {
        if (stream_follows(queue->kind, (*other)->kind) && (*other)->context == queue->context)
            return true;
    }
    return false;
}

Status capture_refuse_question(const Queue *queue) {
    arreach(capture, captures) {
        if (capture_holds_up(*capture, queue))
            return FAIL(cudaErrorStreamCaptureImplicit, NULL, DEFAULT_IS_UNUSABLE);
    }
    return STATUS_OK;
}

Status capture_refuse_use(const DeviceCaller *caller, const Queue *queue) {
    if (queue->capture)
        return FAIL(spoil_capture(caller, queue->capture, cudaErrorStreamCaptureUnsupported),
                    MOVE_OUT, "the stream is being captured, and this call cannot be");
    Status result = STATUS_OK;
    arreach(capture, captures) {
        if (capture_holds_up(*capture, queue))
            result = FAIL(spoil_capture(caller, *capture, cudaErrorStreamCaptureImplicit),
                          USE_OWN_STREAM, DEFAULT_IS_UNUSABLE);
    }
    return result;
}

Status capture_refuse_event(const DeviceCaller *caller, const Event *event) {
    Capture *capture = capture_of_event(event);
    return capture ? FAIL(spoil_capture(caller, capture, cudaErrorCapturedEvent), MOVE_OUT,
                          "the event was recorded in a capture, where no work runs")
                   : STATUS_OK;
}

Status capture_refuse_context_wait(const DeviceCaller *caller, const Context *context) {
    Status result = STATUS_OK;
    arreach(capture, captures) {
        if ((*capture)->streams[0]->context == context)
            result =
                FAIL(spoil_capture(caller, *capture, cudaErrorStreamCaptureUnsupported), MOVE_OUT,
                     "the call waits for the device, one of whose streams is being captured");
    }
    return result;
}

Status capture_refuse_unsafe_call(const DeviceCaller *caller) {
    Status result = STATUS_OK;
    if (caller->capture_mode == cudaStreamCaptureModeRelaxed) return result;
    arreach(entry, captures) {
        Capture *capture = *entry;
        bool forbids = capture->thread == caller->thread
                           ? capture->mode != cudaStreamCaptureModeRelaxed
                           : capture->mode == cudaStreamCaptureModeGlobal &&
                                 caller->capture_mode == cudaStreamCaptureModeGlobal;
        if (forbids)
            result =
                FAIL(spoil_capture(caller, capture, cudaErrorStreamCaptureUnsupported), MOVE_OUT,
                     "a stream is being captured by %s thread, and this call cannot be",
                     capture->thread == caller->thread ? "this" : "another");
    }
    return result;
}

// ---- Beginning and ending ----

Status capture_begin(const DeviceCaller *caller, Queue *queue, Graph *graph,
                     GraphNode *const *after, size_t count, enum cudaStreamCaptureMode mode) {
    static uint64_t last_id;

    if (mode > cudaStreamCaptureModeRelaxed || (count && !after))
        return FAILED(cudaErrorInvalidValue);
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
                         .thread = caller->thread};
    arrput(capture->streams, queue);
    arrput(captures, capture);
    add_tips(queue, after, count);
    return STATUS_OK;
}

// Whether the first stream follows all that the others captured.
static bool capture_is_joined(const Capture *capture) {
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

static void dissolve_capture(Capture *capture) {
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

Status capture_end(const DeviceCaller *caller, Queue *queue, Graph **graph) {

    Capture *capture = queue->capture;
    if (!capture) return FAIL(cudaErrorIllegalState, NULL, "the stream is not being captured");
    if (queue != capture->streams[0])
        return FAIL(spoil_capture(caller, capture, cudaErrorStreamCaptureUnmatched),
                    "end it in the stream where it began.", "this stream only joined the capture");
    if (capture->thread != caller->thread && capture->mode != cudaStreamCaptureModeRelaxed)
        return FAIL(spoil_capture(caller, capture, cudaErrorStreamCaptureWrongThread),
                    "end it on that thread, or begin it with cudaStreamCaptureModeRelaxed.",
                    "another thread began the capture");
    Status result = refuse_spoilt_capture(capture);
    if (!result && !capture_is_joined(capture))
        result =
            FAIL(cudaErrorStreamCaptureUnjoined,
                 "record an event in that stream, and have this one wait for it.",
                 "another stream joined the capture, and this one has not waited for its work");
    if (graph) *graph = result ? NULL : capture->graph;
    if (graph && !result) capture->owns_graph = false;
    dissolve_capture(capture);
    return result;
}

void capture_leave(Queue *queue) {
    Capture *capture = queue->capture;
    if (!capture) return;
    if (queue == capture->streams[0]) return dissolve_capture(capture);
    for (ptrdiff_t i = arrlen(capture->streams) - 1; i > 0; i--)
        if (capture->streams[i] == queue) arrdel(capture->streams, i);
}
