// Gives tasks their times, in the order in which they were queued.
//
// So a call that waits for one task also waits until earlier ones of other streams have been
// simulated. But those may themselves be waiting, for the host or for later work. When they make no
// progress for a while, they lose their place in the line, and are timed whenever they end.
#include "device/schedule/timeline.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/debug.h"
#include "base/units.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/children/brood_time.h"
#include "device/schedule/turns.h"
#include "device/watch/work_records.h"
#include "record/launch_board.h"

enum { MILLISECOND = 1000 * 1000 };
// A loop of polls goes on by this part of its time so far, so that it makes few calls.
enum { POLL_GROWTH = 1024 };

// The tasks that have work and are not timed, oldest first. From `unannounced` on, none has had
// its records written.
static struct { Task *first, *last, *unannounced; } line;
static Time last_end, busy_time;
static pthread_cond_t task_was_timed = PTHREAD_COND_INITIALIZER;

// For work that talks with the host, and for other work. Each halves when it has run out, since a
// program whose work waits once will do so again.
static Time patience_with_talkers = 200 * MILLISECOND, patience_with_others = 2000 * MILLISECOND;

void timeline_add(DeviceCaller *caller, Task *task, WorkDelays delays) {
    caller->now += delays.call;
    caller->polled = 0;
    task->arrival = caller->now + delays.latency;
    task->gap = delays.gap;
    if (task->work.kind == WORK_NOTHING) return;
    task->is_in_line = true;
    *(line.first ? &line.last->next_in_line : &line.first) = task;
    line.last = task;
    if (!line.unannounced) line.unannounced = task;
}

static void note_if_pinned(SoftAllocation *allocation, void *found) {
    *(bool *)found |= allocation->kind == MEMORY_PINNED;
}

// Whether the host may see it progress with no call, and so whether it may be waiting for the host.
static bool talks_with_host(const DeviceWork *work) {
    if (work->kind == WORK_COPY)
        return work->copy.to.memory == MEMORY_PINNED &&
               extent_bytes(work->copy.extent) <= sizeof(uint64_t);
    if (work->kind != WORK_KERNEL) return work->kind == WORK_HOST;
    bool names_pinned = false;
    work_visit_named_memory(work, note_if_pinned, &names_pinned);
    return names_pinned;
}

static void show_host(const Task *task, Time time) {
    if (platform.host_may_see && talks_with_host(&task->work)) platform.host_may_see(time);
}

static Time earliest_start(const Task *task) { return MAX(task->arrival, task->end + task->gap); }

static WorkSpan place_and_record(Task *task, Time ready) {
    if (task->outcome.brood)
        return (WorkSpan){ready, brood_place_and_record(&task->origin, &task->outcome, ready)};
    WorkSpan span = work_place(&task->work, &task->origin, &task->outcome, ready);
    record_work(&task->work, &task->origin, task->outcome.completed ? span : NO_SPAN);
    return span;
}

// A trial's kernel is put where it holds nothing up, so it only seems to overlap earlier work.
static void add_busy_time(const Task *task, WorkSpan span) {
    Time start = span.start - task->gap;
    busy_time += MAX(span.end - (task->origin.is_trial ? start : MAX(start, last_end)), 0);
}

static void time_task(Task *task) {
    Time ready = earliest_start(task);
    if (task->work.kind == WORK_NOTHING) return task_end_at(task, ready);
    WorkSpan span = place_and_record(task, ready);
    show_host(task, span.end);
    add_busy_time(task, span);
    last_end = MAX(last_end, span.end);
    task_end_at(task, span.end);
}

static Task *take_first_in_line(void) {
    Task *task = line.first;
    line.first = task->next_in_line;
    if (line.unannounced == task) line.unannounced = line.first;
    task->is_in_line = false;
    return task;
}

static void announce_task(Task *task) {
    record_work(&task->work, &task->origin, NO_SPAN);
    task->origin.announced = true;
}

static void pass_over_first(void) {
    Task *task = take_first_in_line();
    debug_log(DEBUG_SCHEDULE, "task %" PRIu64 " may be waiting, and is timed out of turn",
              task->serial);
    if (!task->origin.announced) announce_task(task);
}

// The first in line can follow an untimed task only if that was passed over.
static void time_tasks_in_turn(bool passes_over) {
    for (;;) {
        for (Task *task; (task = tasks_take_due());)
            if (!task->is_in_line) time_task(task);
        if (!line.first || !(line.first->done || line.first->untimed || passes_over)) break;
        if (line.first->done && !line.first->untimed)
            time_task(take_first_in_line());
        else
            pass_over_first();
    }
    pthread_cond_broadcast(&task_was_timed);
}

void timeline_advance(void) { time_tasks_in_turn(false); }

Time timeline_end(void) { return last_end; }

Time timeline_busy_time(void) { return busy_time; }

void timeline_announce_unfinished(void) {
    for (; line.unannounced; line.unannounced = line.unannounced->next_in_line)
        announce_task(line.unannounced);
}

// ---- Waiting ----

static uint64_t simulation_progress(void) { return tasks_worked() + board_blocks_ended(); }

// Until a task is timed, or the line has been cleared of what seems stuck.
static void wait_for_line(void) {
    if (platform.schedule) return time_tasks_in_turn(true); // earlier work may be held back
    Time *patience =
        talks_with_host(&line.first->work) ? &patience_with_talkers : &patience_with_others;
    uint64_t progress = simulation_progress();
    Time due = units_now_ns() + *patience;
    if (device_wait_until(&task_was_timed, due) || !line.first || simulation_progress() != progress)
        return;
    *patience = MAX(*patience / 2, MILLISECOND);
    time_tasks_in_turn(true);
}

// A graph's kernel has no code after a reset, until it runs. A kernel's children may read one.
static bool can_read_clock(const DeviceWork *work) {
    if (work->kind != WORK_KERNEL) return work->kind == WORK_HOST;
    const SoftKernel *code = work->kernel.function->code;
    return !code || code->keeps_time || code->calls_runtime;
}

Time timeline_start_of(Task *task) {
    while (task->untimed && line.first && can_read_clock(&task->work)) wait_for_line();
    show_host(task, earliest_start(task));
    return earliest_start(task);
}

void timeline_stall(DeviceCaller *caller, Task *task) {
    if (!task) return;
    task_wait(task_keep(task));
    while (!task->timed) wait_for_line();
    caller->now = MAX(caller->now, task->end);
    task_release(task);
}

void timeline_wait(DeviceCaller *caller, Task *task) {
    if (!task) return;
    timeline_stall(caller, task_keep(task));
    races_after_wait(task->clock);
    task_release(task);
}

// Other threads may keep the line from ever being empty, so later work is not waited for.
static void wait_for_line_or(const Task *task) {
    uint64_t newest = line.first ? line.last->serial : 0;
    while (!(task && task->timed) && line.first && line.first->serial <= newest) wait_for_line();
}

void timeline_catch_up(void) { wait_for_line_or(NULL); }

bool timeline_poll(DeviceCaller *caller, Task *task) {
    if (!task) return true;
    races_expect_wait(task->clock);
    task_keep(task);
    if (platform.schedule) turns_try_to_finish(task);
    wait_for_line_or(task);
    Time left = task->timed ? task->work_end - caller->now : INT64_MAX;
    Time step = task->timed ? MIN(left, caller->polled / POLL_GROWTH) : 0;
    if (left <= 0) races_after_wait(task->clock);
    task_release(task);
    if (left <= 0) return true;
    caller->now += step;
    caller->polled += step + (Time)host_costs()->query_call_ns;
    return false;
}
