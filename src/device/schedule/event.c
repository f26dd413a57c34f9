// The event functions of the API. An event's time is the CPU's, when its stream reached it.
#include "device/schedule/event.h"

#include "base/vec.h"
#include "device/calls/sharing.h"
#include "device/graph/capture.h"
#include "device/handle.h"

Event *event_new(unsigned flags) {
    static uint32_t last_id;
    if (flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return (void)BAD_FLAGS(flags), NULL;
    if (flags & cudaEventInterprocess && !(flags & cudaEventDisableTiming))
        return FAIL(NULL, NULL, "cudaEventInterprocess needs cudaEventDisableTiming with it");
    Event *event = handle_new(HANDLE_EVENT, sizeof *event);
    *event = (Event){.context = context_current(), .id = ++last_id, .flags = flags};
    return event;
}

static cudaError_t create(cudaEvent_t *event, unsigned flags) {
    if (!event) return IS_NULL("the place for the result");
    return (*event = event_new(flags)) ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t destroy(Event *event) {
    if (!handle_check(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
    handle_forget(event);
    task_release(event->task);
    arrfree(event->tips);
    free(event);
    return cudaSuccess;
}

API(cudaEventCreate, (cudaEvent_t * event), create(event, 0));
API(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags), create(event, flags));
API(cudaEventDestroy, (cudaEvent_t event), destroy(event));

// ---- In streams ----

void event_mark(Event *event, Queue *queue) {
    queue_record_sync(SYNC_EVENT_RECORD, queue->context, queue, event->id);
    Work work = event->shared ? ipc_event_signal(event->shared) : (Work){.kind = WORK_NOTHING};
    Task *task = queue_add(queue, work, NULL);
    task_release(event->task);
    event->task = task;
    event->capture = 0;
}

void event_await(Event *event, Queue *queue) {
    queue_record_sync(SYNC_STREAM_WAIT, queue->context, queue, event->id);
    Work work = event->shared ? ipc_event_wait(event->shared) : (Work){.kind = WORK_NOTHING};
    Task *mark = task_keep(event->task);
    task_release(queue_add(queue, work, mark));
    task_release(mark);
}

cudaError_t event_record(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    Queue *queue = queue_of(stream);
    if (!queue || !handle_check(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
    if (event->context != queue->context)
        return FAIL(cudaErrorInvalidResourceHandle,
                    "create the event while the stream's device is current.",
                    "the event is device %d's, and the stream device %d's", event->context->device,
                    queue->context->device);
    if (flags & ~cudaEventRecordExternal) return BAD_FLAGS(flags);
    if (queue->capture && flags)
        return capture_add(queue, (Work){.kind = WORK_EVENT_RECORD, .event = event});
    if (queue->capture) return capture_mark(queue, event);
    TRY(capture_refuse_use(queue));
    event_mark(event, queue);
    return cudaSuccess;
}

static cudaError_t make_stream_wait(Queue *queue, Event *event, unsigned flags) {
    if (!queue || !handle_check(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
    if (flags & ~cudaEventWaitExternal) return BAD_FLAGS(flags);
    if (queue->capture && flags)
        return capture_add(queue, (Work){.kind = WORK_EVENT_WAIT, .event = event});
    if (queue->capture || event->capture) return capture_await(queue, event);
    TRY(capture_refuse_use(queue));
    event_await(event, queue);
    return cudaSuccess;
}

STREAM_API(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
           event_record(event, stream, 0));
STREAM_API(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
           event_record(event, stream, flags));
STREAM_API(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
           make_stream_wait(queue_of(stream), event, flags));

// ---- On the host ----

static cudaError_t finish(Event *event, bool wait) {
    if (!handle_check(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
    TRY(capture_refuse_event(event));
    Context *context = event->context;
    if (wait) queue_record_sync(SYNC_EVENT, context, NULL, event->id);
    if (event->shared && !ipc_event_finish(event->shared, wait)) return cudaErrorNotReady;
    if (!wait && event->task && !event->task->done) return cudaErrorNotReady;
    task_wait(event->task);
    return context_after_wait(context);
}

static bool has_time(const Event *event, const char *which) {
    if (!handle_check(event, HANDLE_EVENT)) return false;
    if (event->flags & cudaEventDisableTiming)
        return FAIL(false, "create it without that flag.",
                    "the %s event was created with cudaEventDisableTiming", which);
    if (event->capture)
        return FAIL(false, "record it outside the capture, or with cudaEventRecordExternal.",
                    "the %s event was last recorded in a capture, where it has no time", which);
    return event->task || FAIL(false, "call cudaEventRecord on both events first.",
                               "the %s event has never been recorded", which);
}

static cudaError_t elapsed(float *milliseconds, const Event *start, const Event *end) {
    if (!milliseconds) return IS_NULL("the place for the result");
    if (!has_time(start, "first") || !has_time(end, "second"))
        return cudaErrorInvalidResourceHandle;
    if (start->context != end->context)
        return FAIL(cudaErrorInvalidResourceHandle, "time each device with events of its own.",
                    "the events are of devices %d and %d", start->context->device,
                    end->context->device);
    if (!start->task->done || !end->task->done) return cudaErrorNotReady;
    *milliseconds = (float)((double)(end->task->finished - start->task->finished) / 1e6);
    return cudaSuccess;
}

API(cudaEventSynchronize, (cudaEvent_t event), finish(event, true));
API(cudaEventQuery, (cudaEvent_t event), finish(event, false));
REVISED_API(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
            elapsed(milliseconds, start, end));
