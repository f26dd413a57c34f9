// The order of ready work under a seeded schedule (`platform.schedule`): docs/schedules.md.
//
// One task has the turn at a time, and mostly only while the host waits, so the order follows from
// the seed and the program's calls. Real time decides only where that would hang: the host waits
// for work with no call, or a host function blocks.
#pragma once

#include "device/schedule/task.h"

// Takes a task that a call has made ready. Some work may run before it returns. `run` runs any
// task, on another thread, and gives turns_hold those that are then ready.
void turns_submit(Task *task, void (*run)(Task *task));
void turns_hold(Task *task);

// Gives turns until the task is done.
void turns_wait_for(const Task *task);
// The same, but only until some work seems to be waiting itself. NULL stands for all work.
void turns_try_to_finish(const Task *task);

// Gives a stream's next launch its seed, and lets it give up its turn.
void turns_seed_launch(SoftLaunch *launch, uint32_t stream);
