// The fixed pool of threads that runs the ready tasks of all streams.
#pragma once

#include "device/schedule/task.h"

// Both take a task that is ready.
void workers_take(Task *task);
// On this thread, which gives up the lock meanwhile. A seeded schedule may put work off instead.
void workers_run_here(Task *task);
