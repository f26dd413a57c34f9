// Under `check`, runs the free of stream-ordered memory after the work queued before it that names
// the memory, and before such work that is queued later. A correct program has that order anyway;
// in one that lacks it, which defect is reported would otherwise be chance.
#pragma once

#include "device/schedule/task.h"

// For a task that has yet to be started.
void free_order_add(Task *task);
// The allocation is being freed at once.
void free_order_forget(const SoftAllocation *allocation);
