// Tasks, and the order between them.
#include "device/schedule/task.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/turns.h"

static uint64_t unfinished, worked;
static Task *first_due, *last_due;
// Signalled only for a task that is awaited, and for the last of all.
static pthread_cond_t awaited_is_done = PTHREAD_COND_INITIALIZER;

Task *task_new(DeviceWork work, WorkOrigin origin, Context *home) {
    static uint64_t last_serial;
    Task *task = xmalloc(sizeof *task);
    // Not having been started counts as unmet, and not being timed as a reference.
    *task = (Task){.work = work,
                   .origin = origin,
                   .home = home,
                   .serial = ++last_serial,
                   .unmet = 1,
                   .references = 2};
    unfinished++;
    return task;
}

void task_run_after(Task *task, Task *earlier) {
    if (task_is_done(earlier)) return;
    arrput(earlier->followers, task);
    task->unmet++;
}

static void take_times_of(Task *task, const Task *earlier) {
    task->end = MAX(task->end, earlier->end);
    task->work_end = MAX(task->work_end, earlier->work_end);
}

void task_follow(Task *task, Task *earlier) {
    if (!earlier) return;
    if (earlier->clock) order_clock_join(&task->clock, earlier->clock);
    if (earlier->timed) return take_times_of(task, earlier);
    task_run_after(task, earlier);
    arrput(earlier->later_on_clock, task);
    task->untimed++;
}

static void list_if_due(Task *task) {
    if (!task->done || task->untimed) return;
    *(first_due ? &last_due->next_due : &first_due) = task;
    last_due = task;
}

bool task_start(Task *task) { return !--task->unmet; }

// A chain of empty tasks may be as long as a stream, so this is a loop and not a recursion.
Task *task_finish(Task *task) {
    Task *ready = NULL, **ready_end = &ready;
    bool awaited = false;
    worked += task->work.kind != WORK_NOTHING;
    for (task->next = NULL; task;) {
        Task *empty = task->next;
        arreach(entry, task->followers) {
            Task *follower = *entry;
            if (--follower->unmet) continue;
            if (follower->work.kind == WORK_NOTHING)
                follower->next = empty, empty = follower;
            else
                *ready_end = follower, ready_end = &follower->next;
        }
        arrfree(task->followers);
        task->done = true;
        awaited |= task->awaited;
        unfinished--;
        list_if_due(task);
        task = empty;
    }
    if (awaited || !unfinished) pthread_cond_broadcast(&awaited_is_done);
    return ready;
}

Task *tasks_take_due(void) {
    Task *task = first_due;
    if (task) first_due = task->next_due;
    return task;
}

void task_end_at(Task *task, Time end) {
    task->timed = true;
    task->end = end;
    if (task->work.kind != WORK_NOTHING) task->work_end = end;
    work_free(&task->work);
    arreach(later, task->later_on_clock) {
        take_times_of(*later, task);
        (*later)->untimed--;
        list_if_due(*later);
    }
    arrfree(task->later_on_clock);
    task_release(task);
}

Task *task_keep(Task *task) {
    if (task) task->references++;
    return task;
}

void task_release(Task *task) {
    if (!task || --task->references) return;
    order_clock_release(task->clock);
    activity_release(task->origin.activity);
    free(task);
}

bool task_is_done(const Task *task) { return !task || task->done; }

void task_wait_aside(Task *task) {
    if (task) task->awaited = true;
    while (!task_is_done(task)) pthread_cond_wait(&awaited_is_done, &device_lock);
}

void task_wait(Task *task) {
    if (task) races_expect_wait(task->clock);
    if (task_is_done(task)) return;
    task_keep(task)->awaited = true;
    if (platform.schedule) turns_wait_for(task);
    task_wait_aside(task);
    task_release(task);
}

void task_assign(Task **place, Task *task) {
    task_keep(task);
    task_release(*place);
    *place = task;
}

void task_front_add(TaskFront *front, Task *task) {
    if (!front->sealed && !task_is_done(front->gate)) return task_follow(front->gate, task);
    Task *gate = task_new((DeviceWork){.kind = WORK_NOTHING}, (WorkOrigin){0}, NULL);
    task_follow(gate, front->gate);
    task_follow(gate, task);
    task_start(gate);
    task_release(front->gate);
    *front = (TaskFront){.gate = gate};
}

Task *task_front_end(TaskFront *front) {
    front->sealed = true;
    return front->gate;
}

bool tasks_are_all_done(void) { return !unfinished; }

bool tasks_wait_until(const struct timespec *deadline) {
    races_expect_wait_for_all();
    while (unfinished && !pthread_cond_timedwait(&awaited_is_done, &device_lock, deadline))
        continue;
    return !unfinished;
}

uint64_t tasks_worked(void) { return worked; }
