// Tasks: pieces of work, and the order between them. A task is ready once it has been started and
// all that it follows are done. It is done when the simulation has run it, and later it is timed:
// given its place on the clock (see timeline.h). Tasks are counted by reference, since streams and
// events name them.
#pragma once

#include <time.h>

#include "device/schedule/work_time.h"

typedef struct Task {
    DeviceWork work; // until it is timed
    WorkOrigin origin;
    WorkOutcome outcome;
    Context *home; // its stream's, where a graph's node may run in another
    uint64_t serial;
    struct OrderClock *clock; // under `check`: the work that is over, on any GPU, when it is
    bool done, timed;
    size_t untimed; // of the tasks that it follows
    // When those that are timed end, and the last of them that is not a mere mark. Once the task is
    // timed, these include it.
    Time end, work_end;
    struct Task *next; // for whoever holds it in a list while it is ready
    // timeline.c's.
    Time arrival, gap;
    struct Task *next_in_line;
    bool is_in_line;
    // The rest is task.c's.
    struct Task **followers, **later_on_clock; // vectors
    struct Task *next_due;
    size_t unmet;
    unsigned references;
    bool awaited;
} Task;

// The caller gets a reference. Call task_follow for each task before it, and then task_start.
Task *task_new(DeviceWork work, WorkOrigin origin, Context *home);
// `earlier` may be NULL, done or timed.
void task_follow(Task *task, Task *earlier);
// It runs after `earlier`, though on the clock the two may overlap.
void task_run_after(Task *task, Task *earlier);
// Whether it is ready. If not, task_finish of another will say when it is.
bool task_start(Task *task);
// Returns the tasks that are now ready, linked by `next`. Any of those that has nothing to do is
// finished too, and not in the list.
Task *task_finish(Task *task);

// Gives each task once, when it is done and all that it follows are timed; then NULL.
Task *tasks_take_due(void);
// For such a task. Frees its work.
void task_end_at(Task *task, Time end);

// These take NULL, which is a task that is done.
Task *task_keep(Task *task);
void task_release(Task *task);
bool task_is_done(const Task *task);
void task_wait(Task *task);
// For a thread of ours, whose wait says nothing of the program. The caller holds a reference.
void task_wait_aside(Task *task);
// Puts a new reference to `task` in `place`, and releases what was there.
void task_assign(Task **place, Task *task);

// A set of tasks that only grows, for which others wait as it is at the time. Each operation takes
// constant time, however large the set. It starts zeroed.
typedef struct {
    Task *gate;  // follows all of the set
    bool sealed; // something waits for the gate, so later tasks get a new one
} TaskFront;

// For a task that is not done.
void task_front_add(TaskFront *front, Task *task);
// A task that is done when all that is now in the set is, or NULL. It is the front's reference.
Task *task_front_end(TaskFront *front);

bool tasks_are_all_done(void);
// Waits until they are, or until a time of CLOCK_REALTIME. Returns whether they are.
bool tasks_wait_until(const struct timespec *deadline);
// How many that had work to do are done.
uint64_t tasks_worked(void);
