// The devices' side of the clock: gives tasks their times, and moves a waiting call on to those.
//
// The simulation finishes tasks in any order. They are timed in the order in which they were
// queued, so that their times are the same on every run.
#pragma once

#include "device/schedule/task.h"

// For a task that has yet to be started. The call takes its part of the delays.
void timeline_add(DeviceCaller *caller, Task *task, WorkDelays delays);
// Times what can be timed, and writes its records. Due whenever a task is done.
void timeline_advance(void);

// When a task that is ready starts, if no other work is in its way. For work that can read a
// clock, this gives up the lock until all that it follows are timed.
Time timeline_start_of(Task *task);

// These take NULL, and give up the lock.
void timeline_wait(DeviceCaller *caller, Task *task);
// The same for a call that only finds its stream full: the program cannot count on such a wait.
void timeline_stall(DeviceCaller *caller, Task *task);
// Whether the work up to the task has ended by the call's time. That may take simulating it.
bool timeline_poll(DeviceCaller *caller, Task *task);

// Gives up the lock until all work so far is timed, or seems to be waiting. It takes no time.
void timeline_catch_up(void);

// Of all that has been timed.
Time timeline_end(void);
// For how long some of that, or the gap before it, has kept a device busy.
Time timeline_busy_time(void);
// Writes the records of the work that is not timed yet, with no times, in case it never is.
void timeline_announce_unfinished(void);
