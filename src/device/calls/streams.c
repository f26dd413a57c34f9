// Calls that give a stream work, or wait for it.
#include "device/calls/streams.h"

#include <string.h>

#include "base/memory.h"
#include "device/calls/contexts.h"
#include "device/graph/capture.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/races/copy_checks.h"
#include "device/schedule/timeline.h"
#include "device/watch/work_records.h"

Status stream_create(Context *context, unsigned flags, int priority, Queue **queue) {
    if (flags & ~cudaStreamNonBlocking) return BAD_FLAGS(flags);
    if (priority > LEAST_PRIORITY) priority = LEAST_PRIORITY;
    if (priority < GREATEST_PRIORITY) priority = GREATEST_PRIORITY;
    *queue = queue_new(context, flags ? STREAM_NON_BLOCKING : STREAM_BLOCKING, priority);
    (*queue)->site = site_of_call();
    return STATUS_OK;
}

void stream_destroy(Queue *queue) {
    capture_leave(queue);
    queue_free(queue);
}

Status stream_submit(DeviceCaller *caller, Queue *queue, DeviceWork work, Submission how) {
    if (queue->capture && submission_is_async(how)) return capture_add(queue, work);
    Status refusal = capture_refuse_use(caller, queue);
    if (refusal) return graph_work_refuse(work, refusal);

    Context *context = queue->context;
    bool waits = how == SUBMIT_ASYNC_BUT_WAIT || how == SUBMIT_BLOCKING;
    Task *task = queue_add(caller, queue, work, how);
    if (waits) timeline_wait(caller, task), caller_spend(caller, host_costs()->idle_wait_ns);
    task_release(task);
    return waits ? context_after_wait(caller, context) : STATUS_OK;
}

Status stream_submit_launch(DeviceCaller *caller, Queue *queue, DeviceWork work) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    return stream_submit(caller, queue, work,
                         blocking && *blocking == '1' ? SUBMIT_ASYNC_BUT_WAIT : SUBMIT_ASYNC);
}

// ---- Copies and fills ----

// Up to this much of a pageable source is set aside, so that the call need not wait.
enum { STAGING_BYTES = 1 << 20 };

static bool stage_pageable_source(CopyWork *copy) {
    if (copy->extent.width > STAGING_BYTES || copy->extent.height > 1 || copy->extent.depth > 1)
        return false;
    copy->staged = xmalloc(copy->extent.width);
    memcpy(copy->staged, pointer_to(copy->from.address),
           transfer_row_room(&copy->from, copy->extent, 0));
    return true;
}

static bool is_in_device(const CopyEnd *end) {
    return end->memory == MEMORY_DEVICE || end->memory == MEMORY_DEVICE_STATIC ||
           end->memory == MEMORY_ARRAY;
}

static bool stays_on_device(const DeviceWork *work) {
    if (work->kind == WORK_FILL) return is_in_device(&work->fill.to);
    return work->kind == WORK_COPY && is_in_device(&work->copy.to) &&
           is_in_device(&work->copy.from);
}

static bool crosses_devices(const DeviceWork *work) {
    return work->kind == WORK_COPY && stays_on_device(work) &&
           work->copy.to.device != work->copy.from.device;
}

// Pageable memory is the program's again when the call returns, and a copy within the host is done.
static bool async_call_waits(CopyWork *copy) {
    if (copy->to.memory == MEMORY_PAGEABLE ||
        (transfer_is_host(copy->to.memory) && transfer_is_host(copy->from.memory)))
        return true;
    return copy->from.memory == MEMORY_PAGEABLE && !stage_pageable_source(copy);
}

Status stream_submit_transfer(DeviceCaller *caller, Queue *queue, DeviceWork work, bool async) {
    Submission how = async                    ? SUBMIT_ASYNC
                     : stays_on_device(&work) ? SUBMIT_PROMPT
                                              : SUBMIT_BLOCKING;
    if (platform.checking && work.kind == WORK_COPY && !(async && queue->capture))
        copy_check_ends(&work.copy, site_of_call());
    // In CUDA such a copy follows all work of both devices, and all later work follows it. `check`
    // has no order but a wait that says so much.
    if (platform.checking && !async && crosses_devices(&work) && !queue->capture)
        queues_wait_everywhere(caller), how = SUBMIT_BLOCKING;
    if (async && work.kind == WORK_COPY && !queue->capture && async_call_waits(&work.copy))
        how = SUBMIT_ASYNC_BUT_WAIT;
    return stream_submit(caller, queue, work, how);
}

// ---- Graphs and events ----

Status stream_launch_graph(DeviceCaller *caller, Queue *queue, GraphExec *exec) {
    return capture_refuse_use(caller, queue) ?: graph_exec_launch(caller, exec, queue);
}

Status stream_record_event(DeviceCaller *caller, Queue *queue, Event *event, bool external) {
    if (event->context != queue->context)
        return FAIL(cudaErrorInvalidResourceHandle,
                    "create the event while the stream's device is current.",
                    "the event is device %d's, and the stream device %d's", event->context->device,
                    queue->context->device);
    if (queue->capture && external)
        return capture_add(queue, (DeviceWork){.kind = WORK_EVENT_RECORD, .event = event});
    if (queue->capture) return capture_mark(queue, event);
    TRY(capture_refuse_use(caller, queue));
    event_mark(caller, event, queue);
    return STATUS_OK;
}

Status stream_await_event(DeviceCaller *caller, Queue *queue, Event *event, bool external) {
    if (queue->capture && external)
        return capture_add(queue, (DeviceWork){.kind = WORK_EVENT_WAIT, .event = event});
    if (queue->capture || event->capture) return capture_await(caller, queue, event);
    TRY(capture_refuse_use(caller, queue));
    event_await(caller, event, queue);
    return STATUS_OK;
}

// ---- Waiting ----

static Status answer_wait_or_query(DeviceCaller *caller, Context *context, bool waited,
                                   bool ended) {
    caller_spend(caller, waited ? host_costs()->idle_wait_ns : host_costs()->query_call_ns);
    return ended ? context_after_wait(caller, context) : FAILED(cudaErrorNotReady);
}

Status stream_synchronize(DeviceCaller *caller, Queue *queue, bool wait) {
    TRY(capture_refuse_use(caller, queue));
    if (wait) TRY(capture_refuse_unsafe_call(caller));
    Context *context = queue->context;
    if (wait) record_sync(caller, SYNC_STREAM, context, queue->id, 0), queue_wait(caller, queue);
    return answer_wait_or_query(caller, context, wait, wait || queue_poll(caller, queue));
}

Status event_synchronize(DeviceCaller *caller, Event *event, bool wait) {
    TRY(capture_refuse_event(caller, event));
    Context *context = event->context;
    if (wait) record_sync(caller, SYNC_EVENT, context, 0, event->id), event_wait(caller, event);
    return answer_wait_or_query(caller, context, wait, wait || event_poll(caller, event));
}
