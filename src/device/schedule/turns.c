// Holds ready work back, and gives it turns in an order that a seed chooses.
#include "device/schedule/turns.h"

#include <string.h>
#include <sys/param.h>

#include "base/chance.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/schedule/worker_thread.h"

enum { MILLISECOND = 1000 * 1000 };
// How long the host may make no call, or a host function last, before other work goes on. It
// shrinks in a program that does wait in such ways.
enum { FULL_PATIENCE = 100 * MILLISECOND, LEAST_PATIENCE = MILLISECOND / 2 };
// One submission in so many starts work at once, and one turn goes to any work, not to the newest.
enum { EAGER_ONE_IN = 8, ANY_ONE_IN = 4 };
// Each paused kernel keeps a thread. No GPU runs more than the second at once.
enum { USUALLY_PAUSED = 4, MOST_PAUSED = 128 };

typedef struct {
    Task *task;
    pthread_cond_t *resume; // of a kernel that has paused, else NULL
} HeldWork;

typedef enum { UNTIL_DONE, UNTIL_STALL, UNTIL_TURN_ENDS } WaitExtent;

// A host thread that waits.
typedef struct {
    const Task *task; // or NULL
    WaitExtent extent;
    bool is_over;
} HostWait;

static struct {
    void (*run)(Task *task);
    Chance chance;
    HeldWork *held;   // a vector, the newest last
    HostWait **waits; // a vector
    Task *holder;     // of the turn, or NULL
    Task *handed;     // to whichever thread is idle
    unsigned idle_threads, paused;
    bool host_is_away; // it has made no call for too long, so work goes on unasked
    uint64_t host_calls, turns_begun;
    Time patience, last_turn_end;
    pthread_cond_t task_is_handed, wait_is_over, work_is_held;
} turns = {.patience = FULL_PATIENCE,
           .task_is_handed = PTHREAD_COND_INITIALIZER,
           .wait_is_over = PTHREAD_COND_INITIALIZER,
           .work_is_held = PTHREAD_COND_INITIALIZER};

static bool has_work_for_turns(void) { return turns.holder || arrlen(turns.held); }

static bool turn_is_wanted(void) {
    arreach(wait, turns.waits) if (!(*wait)->is_over) return true;
    return turns.host_is_away;
}

// A program that lacks a wait nearly always means its work to run in the order of its calls.
static HeldWork take_held_work(void) {
    size_t count = arrlenu(turns.held), index = count - 1;
    if (chance_one_in(&turns.chance, ANY_ONE_IN))
        index = chance_below(&turns.chance, (uint32_t)count);
    while (turns.paused >= MOST_PAUSED && !turns.held[index].resume &&
           turns.held[index].task->work.kind == WORK_KERNEL)
        index = (index + 1) % count;
    HeldWork work = turns.held[index];
    arrdel(turns.held, index);
    return work;
}

static void *serve_turns(void *unused);
static void run_handed_task(void);

static void pass_turn_on(void) {
    if (turns.holder || !arrlen(turns.held) || !turn_is_wanted()) return;
    HeldWork work = take_held_work();
    turns.holder = work.task;
    turns.turns_begun++;
    if (work.resume) return (void)pthread_cond_signal(work.resume);
    turns.handed = work.task;
    if (turns.idle_threads)
        pthread_cond_signal(&turns.task_is_handed);
    else if (worker_thread_start(serve_turns))
        turns.idle_threads++;
    else
        run_handed_task();
}

static void end_turn_of(const Task *task, bool stalled) {
    if (turns.holder == task) turns.holder = NULL;
    turns.last_turn_end = units_now_ns();
    arreach(entry, turns.waits) {
        HostWait *wait = *entry;
        wait->is_over |= (wait->task && wait->task->done) || wait->extent == UNTIL_TURN_ENDS ||
                         (wait->extent == UNTIL_STALL && (stalled || !has_work_for_turns()));
        if (wait->is_over) pthread_cond_broadcast(&turns.wait_is_over);
    }
    pass_turn_on();
}

// If the system gives no thread, the caller's does the work.
static void run_handed_task(void) {
    Task *task = turns.handed;
    turns.handed = NULL;
    turns.run(task);
    end_turn_of(task, false);
}

static void *serve_turns(void *unused) {
    pthread_mutex_lock(&device_lock);
    for (;;) {
        while (!turns.handed) pthread_cond_wait(&turns.task_is_handed, &device_lock);
        Task *task = turns.handed;
        turns.handed = NULL;
        turns.idle_threads--;
        turns.run(task);
        turns.idle_threads++;
        end_turn_of(task, false);
    }
    return unused;
}

// ---- Where real time decides ----

static void shorten_patience(void) { turns.patience = MAX(turns.patience / 4, LEAST_PATIENCE); }

static void *watch_for_silent_waits(void *unused) {
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&device_lock);
    for (;;) {
        while (!has_work_for_turns()) pthread_cond_wait(&turns.work_is_held, &device_lock);
        uint64_t host_calls = turns.host_calls, turns_begun = turns.turns_begun;
        device_wait_until(&never, units_now_ns() + turns.patience);
        if (turns.turns_begun != turns_begun || turns.handed) continue;
        if (turns.holder && turns.holder->work.kind == WORK_HOST) {
            shorten_patience();
            end_turn_of(turns.holder, true);
        } else if (!turns.holder && turns.host_calls == host_calls) {
            turns.host_is_away = true;
            pass_turn_on();
        }
    }
    return unused;
}

// A host that comes back right after the work was waiting for it, and not merely busy.
static void note_host_call(void) {
    enum { RIGHT_AFTER = 20 * MILLISECOND };
    turns.host_calls++;
    if (!turns.host_is_away) return;
    turns.host_is_away = false;
    if (turns.holder || units_now_ns() - turns.last_turn_end < RIGHT_AFTER)
        shorten_patience();
    else
        turns.patience = FULL_PATIENCE;
}

// ---- The host ----

static void give_turns_until(const Task *task, WaitExtent extent) {
    if (task && task->done) return;
    note_host_call();
    HostWait wait = {task, extent, extent != UNTIL_DONE && !has_work_for_turns()};
    arrput(turns.waits, &wait);
    pass_turn_on();
    while (!wait.is_over) pthread_cond_wait(&turns.wait_is_over, &device_lock);
    size_t index = 0;
    while (turns.waits[index] != &wait) index++;
    arrdelswap(turns.waits, index);
}

void turns_wait_for(const Task *task) { give_turns_until(task, UNTIL_DONE); }

void turns_try_to_finish(const Task *task) { give_turns_until(task, UNTIL_STALL); }

void turns_hold(Task *task) {
    if (!has_work_for_turns()) pthread_cond_signal(&turns.work_is_held);
    arrput(turns.held, ((HeldWork){task, NULL}));
}

void turns_submit(Task *task, void (*run)(Task *task)) {
    static bool is_watched;
    if (!turns.run) turns.run = run, turns.chance = (Chance){platform.schedule};
    if (!is_watched) is_watched = worker_thread_start(watch_for_silent_waits);
    note_host_call();
    turns_hold(task);
    if (chance_one_in(&turns.chance, EAGER_ONE_IN)) give_turns_until(NULL, UNTIL_TURN_ENDS);
    pass_turn_on(); // another thread may be waiting
}

// ---- Kernels ----

// An interrupted kernel goes on out of turn, to say where it was.
static void await_next_turn(const Task *task, pthread_cond_t *resume) {
    enum { BETWEEN_LOOKS = 20 * MILLISECOND };
    while (turns.holder != task && !soft_was_interrupted())
        device_wait_until(resume, units_now_ns() + BETWEEN_LOOKS);
    for (ptrdiff_t i = 0; turns.holder != task && i < arrlen(turns.held); i++)
        if (turns.held[i].task == task) arrdelswap(turns.held, i);
}

// A stalled one goes behind all other work, any of which it may be waiting for.
static void pause_running_kernel(bool stalled) {
    pthread_mutex_lock(&device_lock);
    if (!soft_was_interrupted() && (stalled || turns.paused < USUALLY_PAUSED)) {
        pthread_cond_t resume = PTHREAD_COND_INITIALIZER;
        HeldWork own = {turns.holder, &resume};
        size_t place = stalled ? 0 : arrlenu(turns.held);
        arrput(turns.held, own);
        memmove(turns.held + place + 1, turns.held + place,
                (arrlenu(turns.held) - 1 - place) * sizeof own);
        turns.held[place] = own;
        turns.paused++;
        end_turn_of(own.task, stalled);
        await_next_turn(own.task, &resume);
        turns.paused--;
        pthread_cond_destroy(&resume);
    }
    pthread_mutex_unlock(&device_lock);
}

// A launch's place in its own stream does not depend on the order of the streams.
void turns_seed_launch(SoftLaunch *launch, uint32_t stream) {
    static struct { uint32_t key, value; } * launches;
    uint32_t earlier = hmget(launches, stream);
    hmput(launches, stream, earlier + 1);
    launch->schedule = chance_seed_for(platform.schedule, pair_key(stream, earlier));
    launch->give_way = pause_running_kernel;
}
