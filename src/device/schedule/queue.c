// Streams as queues of tasks. Queueing takes the same time however many streams are busy.
#include "device/schedule/queue.h"

#include <inttypes.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/free_order.h"
#include "device/schedule/timeline.h"
#include "device/schedule/workers.h"
#include "device/watch/paging.h"
#include "gpu/stream_order.h"
#include "record/spool.h"

// A call blocks when its stream is between once and twice this long, as it does when a GPU's
// command queue is full.
enum { LONG_QUEUE = 4096 };
// The first context's default stream has this number on a GPU too.
enum { FIRST_STREAM_ID = 7 };
enum { STAND_INS = 32 };

typedef struct ContextQueues {
    TaskFront fronts[FRONTS];
    Queue *legacy;
    // As on a GPU, the records of a graph's branches, and of another context's graph, name streams
    // of the driver's own.
    Queue *stand_ins[STAND_INS];
} ContextQueues;

static ContextQueues *queues_of(Context *context) {
    if (!context->queues) context->queues = xcalloc(1, sizeof *context->queues);
    return context->queues;
}

static Task *end_of_front(Context *context, Front front) {
    return task_front_end(&queues_of(context)->fronts[front]);
}

Queue *queue_new(Context *context, StreamKind kind, int priority) {
    static uint32_t next_id = FIRST_STREAM_ID;
    Queue *queue = handle_new(HANDLE_STREAM, sizeof *queue);
    *queue = (Queue){.context = context, .id = next_id++, .kind = kind, .priority = priority};
    spool_put(
        &(Stream){.context = context->id, .id = queue->id, .kind = kind, .priority = priority});
    return queue;
}

void queue_free(Queue *queue) {
    handle_forget(queue);
    task_release(queue->last);
    task_release(queue->milestone);
    free(queue->attributes);
    arrfree(queue->tips);
    free(queue);
}

Queue *queue_legacy(Context *context) {
    ContextQueues *queues = queues_of(context);
    if (!queues->legacy) queues->legacy = queue_new(context, STREAM_DEFAULT, 0);
    return queues->legacy;
}

// ---- Queueing ----

static WorkOrigin origin_in_queue(const DeviceCaller *caller, const Queue *queue, Submission how) {
    return (WorkOrigin){.context = queue->context,
                        .stream = queue->id,
                        .correlation = caller->correlation,
                        .recorded = platform_records(caller->is_trial),
                        .is_trial = caller->is_trial,
                        .async = submission_is_async(how)};
}

// `named` is the stream that the task's records name.
static void show_to_race_search(const DeviceCaller *caller, const Queue *queue, Queue *named,
                                Task *task) {
    StreamLabel stream = {queue->id, queue->site, queue->kind, queue->context->device};
    task->origin.activity = races_add_work(caller, &task->work, stream, task->origin.graph,
                                           &task->clock, &named->chain);
    if (task->work.kind == WORK_HOST) task->work.host.activity = task->origin.activity;
    free_order_add(task);
}

static void order_task(const DeviceCaller *caller, Queue *queue, Queue *named, Task *task) {
    task_follow(task, queue->last);
    task_follow(task, end_of_front(queue->context, front_before_work(queue->kind)));
    if (platform.checking) show_to_race_search(caller, queue, named, task);
    task_assign(&queue->last, task);
    for (Front front = 0; front < FRONTS; front++)
        if (front_includes(front, queue->kind))
            task_front_add(&queues_of(queue->context)->fronts[front], task);
    if (task->origin.context != queue->context)
        task_front_add(&queues_of(task->origin.context)->fronts[FRONT_ALL], task);
}

static void log_queued_task(const DeviceCaller *caller, const Queue *queue, const Task *task,
                            bool ready) {
    debug_log(DEBUG_SCHEDULE, "task %" PRIu64 " of %s%s%s is queued in stream %u, and %s",
              task->serial, caller->name, task->work.kind == WORK_KERNEL ? " for " : "",
              task->work.kind == WORK_KERNEL ? task->work.kernel.function->kernel->name : "",
              queue->id, ready ? "is ready" : "waits");
}

static bool goes_through_host(const CopyWork *copy) {
    return copy->from.memory == MEMORY_DEVICE && copy->to.memory == MEMORY_DEVICE &&
           copy->from.device != copy->to.device &&
           !devices_are_peers(copy->from.device, copy->to.device);
}

static Task *add_task(DeviceCaller *caller, Queue *queue, Queue *named, Task *task, Submission how,
                      WorkDelays delays) {
    WorkKind kind = task->work.kind;
    if (work_kind_computes(kind)) paging_host_launches();
    if (kind == WORK_COPY) task->work.copy.through_host = goes_through_host(&task->work.copy);
    timeline_add(caller, task, delays);
    order_task(caller, queue, named, task);
    if (how != SUBMIT_ASYNC && task->origin.activity) races_expect_wait(task->clock);
    Task *long_ago = NULL;
    if (++queue->tasks % LONG_QUEUE == 0)
        long_ago = queue->milestone, queue->milestone = task_keep(task);

    bool ready = task_start(task);
    log_queued_task(caller, queue, task, ready);
    // What the caller would only wait for, it does itself.
    if (ready && (how != SUBMIT_ASYNC || kind == WORK_NOTHING))
        workers_run_here(task);
    else if (ready)
        workers_take(task);
    timeline_stall(caller, long_ago);
    task_release(long_ago);
    return task;
}

Task *queue_add(DeviceCaller *caller, Queue *queue, DeviceWork work, Submission how) {
    WorkOrigin origin = origin_in_queue(caller, queue, how);
    return add_task(caller, queue, queue, task_new(work, origin, queue->context), how,
                    work_delays(&work, &origin));
}

Task *queue_add_mark(DeviceCaller *caller, Queue *queue, DeviceWork work, Task *after,
                     WorkDelays delays) {
    Task *task = task_new(work, origin_in_queue(caller, queue, SUBMIT_ASYNC), queue->context);
    task_follow(task, after);
    return add_task(caller, queue, queue, task, SUBMIT_ASYNC, delays);
}

void queue_add_node(DeviceCaller *caller, Queue *queue, DeviceWork work, uint32_t graph,
                    Context *context, unsigned branch) {
    Queue **named = context == queue->context && !branch
                        ? &queue
                        : &queues_of(context)->stand_ins[branch % STAND_INS];
    if (!*named) *named = queue_new(context, STREAM_NON_BLOCKING, 0);
    WorkOrigin origin = origin_in_queue(caller, *named, SUBMIT_ASYNC);
    origin.graph = graph;
    task_release(add_task(caller, queue, *named, task_new(work, origin, queue->context),
                          SUBMIT_ASYNC, work_delays(&work, &origin)));
}

void queue_branch_from(Queue *queue, Task *const *tasks, size_t count) {
    if (count == 1 && *tasks == queue->last) return;
    Task *fork = task_new((DeviceWork){.kind = WORK_NOTHING},
                          (WorkOrigin){.context = queue->context}, queue->context);
    for (size_t i = 0; i < count; i++) task_follow(fork, tasks[i]);
    if (!platform.schedule) task_run_after(fork, queue->last);
    task_release(queue->last);
    queue->last = fork;
    if (task_start(fork)) workers_run_here(fork);
}

// ---- Waiting ----

bool queue_poll(DeviceCaller *caller, const Queue *queue) {
    Task *others = task_keep(end_of_front(queue->context, front_before_host(queue->kind)));
    bool ended = timeline_poll(caller, queue->last) && timeline_poll(caller, others);
    task_release(others);
    return ended;
}

void queue_wait(DeviceCaller *caller, const Queue *queue) {
    Task *others = task_keep(end_of_front(queue->context, front_before_host(queue->kind)));
    timeline_wait(caller, queue->last);
    timeline_wait(caller, others);
    task_release(others);
}

void queues_wait(DeviceCaller *caller, Context *context) {
    timeline_wait(caller, end_of_front(context, FRONT_ALL));
}

void queues_wait_everywhere(DeviceCaller *caller) {
    Task **ends = NULL;
    arreach(context, contexts_all()) arrput(ends, task_keep(end_of_front(*context, FRONT_ALL)));
    arreach(end, ends) {
        if (caller)
            timeline_wait(caller, *end);
        else
            task_wait(*end);
        task_release(*end);
    }
    arrfree(ends);
}

void queues_settle(void) {
    queues_wait_everywhere(NULL);
    timeline_catch_up();
}
