// Streams as queues of tasks, the threads that run them, and the order between streams.
#include "device/schedule/queue.h"

#include <signal.h>
#include <time.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/graph/capture.h"
#include "device/handle.h"
#include "record/spool.h"

// A call blocks when its stream is this long, as it does when a GPU's command queue is full.
enum { LONGEST_QUEUE = 4096 };
// The first context's default stream has this number on a GPU too.
enum { FIRST_STREAM_ID = 7 };

static Queue **busy;
static uint64_t tasks_done;
static pthread_cond_t some_task_done = PTHREAD_COND_INITIALIZER;

Task *task_keep(Task *task) {
    if (task) task->references++;
    return task;
}

void task_release(Task *task) {
    if (task && !--task->references) free(task);
}

void task_wait(Task *task) {
    task_keep(task);
    while (task && !task->done) pthread_cond_wait(&some_task_done, &runtime_lock);
    task_release(task);
}

Queue *queue_new(Context *context, StreamKind kind, int priority) {
    static uint32_t next_id = FIRST_STREAM_ID;
    Queue *queue = handle_new(HANDLE_STREAM, sizeof *queue);
    *queue = (Queue){
        .context = context, .id = next_id++, .kind = kind, .priority = priority, .references = 1};
    pthread_cond_init(&queue->wake, NULL);
    spool_put(
        &(Stream){.context = context->id, .id = queue->id, .kind = kind, .priority = priority});
    return queue;
}

static void release(Queue *queue) {
    if (--queue->references) return;
    pthread_cond_destroy(&queue->wake);
    free(queue->attributes);
    arrfree(queue->tips);
    free(queue);
}

void queue_destroy(Queue *queue) {
    handle_forget(queue);
    pthread_cond_signal(&queue->wake);
    release(queue);
}

Queue *queue_of(cudaStream_t stream) {
    if (!stream)
        stream = this_thread.call.flags & CALL_PER_THREAD_STREAM ? cudaStreamPerThread
                                                                 : cudaStreamLegacy;
    if (stream == cudaStreamLegacy) return context_current()->legacy_stream;
    if (stream != cudaStreamPerThread) return handle_check(stream, HANDLE_STREAM) ? stream : NULL;
    Queue **own = &this_thread.streams[this_thread.device];
    if (!*own) *own = queue_new(context_current(), STREAM_BLOCKING, 0);
    return *own;
}

// ---- Running ----

static void run_first(Queue *queue) {
    Task *task = queue->first;
    task->started = true;
    arreach(other, task->after) {
        task_wait(*other);
        task_release(*other);
    }
    arrfree(task->after);
    bool ran_work = task->work.kind != WORK_NOTHING;
    work_run(&task->work, &task->origin);
    work_free(&task->work);
    // A graph's node may have faulted on another device.
    if (!queue->context->fault) queue->context->fault = task->origin.context->fault;
    task->done = true;
    tasks_done += ran_work;
    task->finished = units_now_ns();

    queue->length--;
    if (!(queue->first = task->next)) {
        queue->last = NULL;
        queue->devices = 0;
        for (ptrdiff_t i = arrlen(busy) - 1; i >= 0; i--)
            if (busy[i] == queue) arrdelswap(busy, i);
    }
    task_release(task);
    pthread_cond_broadcast(&some_task_done);
}

// False if no work came for a second, or none can come.
static bool await_work(Queue *queue) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec++;
    bool patient = true;
    while (!queue->first || queue->first->started) {
        if (!queue->first && (!patient || !handle_is(queue, HANDLE_STREAM))) return false;
        if (patient)
            patient =
                !pthread_cond_clockwait(&queue->wake, &runtime_lock, CLOCK_MONOTONIC, &deadline);
        else
            pthread_cond_wait(&some_task_done, &runtime_lock);
    }
    return true;
}

static void *serve(void *argument) {
    Queue *queue = argument;
    pthread_mutex_lock(&runtime_lock);
    while (await_work(queue)) run_first(queue);
    queue->has_thread = false;
    release(queue);
    pthread_mutex_unlock(&runtime_lock);
    return NULL;
}

// The thread takes none of the program's signals, only those of its own faults.
static bool start_thread(Queue *queue) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    queue->has_thread = pthread_create(&thread, NULL, serve, queue) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!queue->has_thread) return false;
    pthread_detach(thread);
    queue->references++;
    return true;
}

// Has the stream's thread run what is queued. If there can be no thread, this one runs it.
static void dispatch(Queue *queue) {
    if (queue->has_thread)
        pthread_cond_signal(&queue->wake);
    else if (!start_thread(queue))
        while (queue->first && !queue->first->started) run_first(queue);
}

// ---- Queueing ----

static bool is_async_call(Submission how) {
    return how == SUBMIT_ASYNC || how == SUBMIT_ASYNC_BUT_WAIT;
}

static bool caller_waits(Submission how) {
    return how == SUBMIT_ASYNC_BUT_WAIT || how == SUBMIT_BLOCKING;
}

// The legacy stream waits for all blocking streams of its device, and they wait for it.
static bool follows(const Queue *queue, const Queue *other) {
    return queue->context == other->context &&
           ((queue->kind == STREAM_DEFAULT && other->kind == STREAM_BLOCKING) ||
            (queue->kind == STREAM_BLOCKING && other->kind == STREAM_DEFAULT));
}

static Origin origin_in(const Queue *queue, Submission how) {
    return (Origin){.context = queue->context,
                    .stream = queue->id,
                    .correlation = this_thread.call.correlation,
                    .recorded = runtime.recording,
                    .async = is_async_call(how)};
}

static Task *add(Queue *queue, Work work, Origin origin, Task *after, Submission how) {
    queue->references++;
    if (queue->length >= LONGEST_QUEUE)
        while (queue->length > LONGEST_QUEUE / 2) pthread_cond_wait(&some_task_done, &runtime_lock);

    Task *task = xmalloc(sizeof *task);
    *task = (Task){.work = work, .origin = origin, .references = 2};
    if (runtime.recording && runtime.records_work) work_record(&task->work, &task->origin);
    if (after && !after->done) arrput(task->after, task_keep(after));
    arreach(other, busy) {
        if (follows(queue, *other)) arrput(task->after, task_keep((*other)->last));
    }
    if (!queue->first) arrput(busy, queue);
    *(queue->last ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    queue->length++;
    queue->devices |= UINT64_C(1) << origin.context->device | UINT64_C(1) << queue->context->device;

    // What the caller would only wait for, it does itself.
    bool instant = (work.kind == WORK_NOTHING || how == SUBMIT_PROMPT) && !task->after;
    if (queue->first == task && (instant || caller_waits(how))) run_first(queue);
    if (queue->first) dispatch(queue);
    release(queue);
    return task;
}

Task *queue_add(Queue *queue, Work work, Task *after) {
    return add(queue, work, origin_in(queue, SUBMIT_ASYNC), after, SUBMIT_ASYNC);
}

void queue_add_node(Queue *queue, Work work, uint32_t graph, Context *context) {
    // As on a GPU, the records of another device name a stream of the driver's own there.
    static Queue *stand_ins[MAX_DEVICES];
    Queue **named = context == queue->context ? &queue : &stand_ins[context->device];
    if (!*named) *named = queue_new(context, STREAM_NON_BLOCKING, 0);
    Origin origin = origin_in(*named, SUBMIT_ASYNC);
    origin.graph = graph;
    task_release(add(queue, work, origin, NULL, SUBMIT_ASYNC));
}

Task *queue_end(Queue *queue) {
    if (queue->kind == STREAM_DEFAULT) arreach(other, busy) {
            if (follows(queue, *other)) return queue_add(queue, (Work){.kind = WORK_NOTHING}, NULL);
        }
    return task_keep(queue->last);
}

cudaError_t stream_submit(cudaStream_t stream, Work work, Submission how) {
    Queue *queue = queue_of(stream);
    if (!queue || work.kind == WORK_INVALID)
        return work_refuse(work, cudaErrorInvalidResourceHandle);
    if (queue->capture && is_async_call(how)) return capture_add(queue, work);
    cudaError_t refusal = capture_refuse_use(queue);
    if (refusal) return work_refuse(work, refusal);

    Context *context = queue->context;
    Task *task = add(queue, work, origin_in(queue, how), NULL, how);
    if (caller_waits(how)) task_wait(task);
    task_release(task);
    return caller_waits(how) ? context_after_wait(context) : cudaSuccess;
}

void queues_wait(int device) {
    Task **ends = NULL;
    arreach(queue, busy) {
        if (device == ALL_DEVICES || (*queue)->devices >> device & 1)
            arrput(ends, task_keep((*queue)->last));
    }
    arreach(end, ends) {
        task_wait(*end);
        task_release(*end);
    }
    arrfree(ends);
}

bool queues_wait_until(const struct timespec *deadline) {
    while (arrlen(busy) && !pthread_cond_timedwait(&some_task_done, &runtime_lock, deadline))
        continue;
    return queues_are_idle();
}

bool queues_are_idle(void) { return !arrlen(busy); }

uint64_t queues_tasks_done(void) { return tasks_done; }

void queue_record_sync(SyncKind kind, const Context *context, const Queue *queue, uint32_t event) {
    if (runtime.recording && runtime.records_work)
        spool_put(&(Sync){.correlation = this_thread.call.correlation,
                          .kind = kind,
                          .context = context->id,
                          .stream = queue ? queue->id : 0,
                          .event = event});
}
