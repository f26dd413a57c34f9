// The fixed pool of threads that runs the ready tasks of all streams, oldest first.
//
// A few tasks run at a time, since a kernel brings its own threads. But programs count on a GPU's
// concurrency: a kernel may spin until one in another stream runs, and a host function may block.
// So whenever ready tasks have seen none start for a while, one more may run, up to each engine's
// limit. Threads are started as that needs them, and stay. Under a seeded schedule, turns.c takes
// the pool's place.
#include "device/schedule/workers.h"

#include <inttypes.h>

#include "base/debug.h"
#include "base/units.h"
#include "device/platform.h"
#include "device/schedule/children/run_brood.h"
#include "device/schedule/timeline.h"
#include "device/schedule/turns.h"
#include "device/schedule/worker_thread.h"

enum { USUALLY_RUNNING = 4, PATIENCE_NS = 2000000 };

typedef struct {
    unsigned limit, running;
    Task *first, *last; // ready
} WorkEngine;

// No GPU runs more than 128 kernels at once. Work of one kind cannot hold up that of another.
enum { KERNEL_ENGINE, HOST_ENGINE, COPY_ENGINE, WORK_ENGINES };
static WorkEngine engines[WORK_ENGINES] = {
    [KERNEL_ENGINE] = {.limit = 128}, [HOST_ENGINE] = {.limit = 32}, [COPY_ENGINE] = {.limit = 4}};

static struct {
    unsigned threads, running, allowed;
    unsigned sleeping;
    bool summoned; // a thread is on its way to look for a task
    bool patient;  // a thread is waiting to see whether any task starts
    uint64_t started;
    pthread_cond_t wake;
} pool = {.allowed = USUALLY_RUNNING, .wake = PTHREAD_COND_INITIALIZER};

static WorkEngine *engine_of_task(const Task *task) {
    WorkKind kind = task->work.kind;
    return &engines[work_kind_computes(kind) ? KERNEL_ENGINE
                    : kind == WORK_HOST      ? HOST_ENGINE
                                             : COPY_ENGINE];
}

static void list_as_ready(Task *task) {
    if (platform.schedule) return turns_hold(task);
    WorkEngine *engine = engine_of_task(task);
    task->next = NULL;
    *(engine->first ? &engine->last->next : &engine->first) = task;
    engine->last = task;
}

// The one with room whose first ready task is the oldest, or NULL.
static WorkEngine *next_engine(void) {
    WorkEngine *next = NULL;
    for (WorkEngine *engine = engines; engine < engines + WORK_ENGINES; engine++)
        if (engine->first && engine->running < engine->limit &&
            (!next || engine->first->serial < next->first->serial))
            next = engine;
    return next;
}

static void run_task(Task *task) {
    if (task->work.kind != WORK_NOTHING)
        debug_log(DEBUG_SCHEDULE, "task %" PRIu64 " starts", task->serial);
    Time start = timeline_start_of(task);
    task->origin.moved = &task->outcome.moved;
    work_run_with_children(&task->work, &task->origin, start, &task->outcome);
    if (!task->home->fault) task->home->fault = task->origin.context->fault;
    if (task->work.kind != WORK_NOTHING)
        debug_log(DEBUG_SCHEDULE, "task %" PRIu64 " is done", task->serial);
    for (Task *ready = task_finish(task), *next; ready; ready = next) {
        next = ready->next;
        list_as_ready(ready);
    }
    timeline_advance();
}

static void summon_worker(void);

static void run_first_task(WorkEngine *engine) {
    Task *task = engine->first;
    engine->first = task->next;
    engine->running++, pool.running++, pool.started++;
    if (pool.threads) summon_worker();
    run_task(task);
    engine->running--, pool.running--;
}

static void allow_more_unless_one_starts(void) {
    uint64_t started = pool.started;
    pool.patient = true;
    bool waited_in_full = !device_wait_until(&pool.wake, units_now_ns() + PATIENCE_NS);
    pool.patient = false;
    if (waited_in_full && pool.started == started && next_engine()) pool.allowed = pool.running + 1;
}

static void *serve_streams(void *unused) {
    pthread_mutex_lock(&device_lock);
    pool.summoned = false;
    for (;;) {
        WorkEngine *engine = next_engine();
        if (engine && pool.running < pool.allowed) {
            run_first_task(engine);
            continue;
        }
        if (!pool.running) pool.allowed = USUALLY_RUNNING;
        pool.sleeping++;
        if (engine && !pool.patient)
            allow_more_unless_one_starts();
        else
            pthread_cond_wait(&pool.wake, &device_lock);
        pool.sleeping--;
        pool.summoned = false;
    }
    return unused;
}

static bool start_worker(void) {
    if (!worker_thread_start(serve_streams)) return false;
    pool.threads++;
    debug_log(DEBUG_SCHEDULE, "started worker %u", pool.threads);
    return true;
}

// One at a time: each worker that finds a task summons the next. A thread is started only when all
// others run a task and an engine still has room, so there are no more than the engines' limits.
static void summon_worker(void) {
    if (pool.summoned || !next_engine() || (pool.patient && pool.running >= pool.allowed)) return;
    if (pool.sleeping) pthread_cond_signal(&pool.wake);
    pool.summoned = pool.sleeping || start_worker();
}

// If the system gives no thread at all, this one does the work.
static void dispatch_ready_tasks(void) {
    summon_worker();
    while (!pool.threads && next_engine()) run_first_task(next_engine());
}

void workers_take(Task *task) {
    if (platform.schedule) return turns_submit(task, run_task);
    list_as_ready(task);
    dispatch_ready_tasks();
}

void workers_run_here(Task *task) {
    if (platform.schedule && task->work.kind != WORK_NOTHING) return workers_take(task);
    run_task(task);
    dispatch_ready_tasks();
}
