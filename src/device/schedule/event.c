// Events, within a process and between processes.
#include "device/schedule/event.h"

#include <unistd.h>

#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"
#include "device/schedule/timeline.h"
#include "device/watch/work_records.h"

enum { POLL_MICROSECONDS = 100 };

Status event_new(Context *context, unsigned flags, Event **event) {
    static uint32_t last_id;
    if (flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return BAD_FLAGS(flags);
    if (flags & cudaEventInterprocess && !(flags & cudaEventDisableTiming))
        return INVALID(NULL, "cudaEventInterprocess needs cudaEventDisableTiming with it");
    *event = handle_new(HANDLE_EVENT, sizeof **event);
    **event = (Event){.context = context, .id = ++last_id, .flags = flags};
    return STATUS_OK;
}

void event_free(Event *event) {
    handle_forget(event);
    task_release(event->task);
    arrfree(event->tips);
    free(event);
}

// ---- Between processes ----

static void poll_shared_event(const SharedEvent *event, uint64_t record) {
    while (event->completed < record) usleep(POLL_MICROSECONDS);
}

static Time complete_shared_record(const HostWork *host, cudaError_t fault, Time start) {
    (void)fault, (void)start;
    ((SharedEvent *)host->data)->completed++;
    return 0;
}

// The other process has a clock of its own.
static Time await_shared_record(const HostWork *host, cudaError_t fault, Time start) {
    (void)start;
    if (!fault) poll_shared_event(host->data, host->value);
    return 0;
}

// ---- In streams ----

void event_mark(DeviceCaller *caller, Event *event, Queue *queue) {
    record_sync(caller, SYNC_EVENT_RECORD, queue->context, queue->id, event->id);
    DeviceWork work = {.kind = event->shared ? WORK_HOST : WORK_NOTHING,
                       .host = {.invoke = complete_shared_record, .data = event->shared}};
    if (event->shared) event->shared->recorded++;
    Task *task = queue_add_mark(caller, queue, work, NULL,
                                event_delays(!(event->flags & cudaEventDisableTiming)));
    task_release(event->task);
    event->task = task;
    event->capture = 0;
}

void event_await(DeviceCaller *caller, Event *event, Queue *queue) {
    record_sync(caller, SYNC_STREAM_WAIT, queue->context, queue->id, event->id);
    DeviceWork work = {.kind = event->shared ? WORK_HOST : WORK_NOTHING,
                       .host = {.invoke = await_shared_record,
                                .data = event->shared,
                                .value = event->shared ? event->shared->recorded : 0}};
    task_release(queue_add_mark(caller, queue, work, event->task, event_delays(false)));
}

// ---- On the host ----

bool event_poll(DeviceCaller *caller, const Event *event) {
    const SharedEvent *shared = event->shared;
    return timeline_poll(caller, event->task) && (!shared || shared->completed >= shared->recorded);
}

void event_wait(DeviceCaller *caller, Event *event) {
    const SharedEvent *shared = event->shared;
    uint64_t record = shared ? shared->recorded : 0;
    timeline_wait(caller, event->task);
    if (!shared) return;
    pthread_mutex_unlock(&device_lock);
    poll_shared_event(shared, record);
    pthread_mutex_lock(&device_lock);
}

static Status check_event_has_time(const Event *event, const char *which) {
    TRY(handle_check(event, HANDLE_EVENT));
    if (event->flags & cudaEventDisableTiming)
        return FAIL(cudaErrorInvalidResourceHandle, "create it without that flag.",
                    "the %s event was created with cudaEventDisableTiming", which);
    if (event->capture)
        return FAIL(cudaErrorInvalidResourceHandle,
                    "record it outside the capture, or with cudaEventRecordExternal.",
                    "the %s event was last recorded in a capture, where it has no time", which);
    return event->task
               ? STATUS_OK
               : FAIL(cudaErrorInvalidResourceHandle, "call cudaEventRecord on both events first.",
                      "the %s event has never been recorded", which);
}

Status event_elapsed(DeviceCaller *caller, const Event *start, const Event *end,
                     float *milliseconds) {
    TRY(check_event_has_time(start, "first"));
    TRY(check_event_has_time(end, "second"));
    if (start->context != end->context)
        return FAIL(cudaErrorInvalidResourceHandle, "time each device with events of its own.",
                    "the events are of devices %d and %d", start->context->device,
                    end->context->device);
    Task *from = task_keep(start->task), *to = task_keep(end->task);
    bool ended = timeline_poll(caller, from) && timeline_poll(caller, to);
    if (ended) *milliseconds = (float)((double)(to->end - from->end) / 1e6);
    task_release(from);
    task_release(to);
    return ended ? STATUS_OK : FAILED(cudaErrorNotReady);
}
