// Does a piece of work, whatever its kind.
#pragma once

#include "device/schedule/work_time.h"

// Gives up the lock meanwhile. After a fault of the context, only host work is done. A copy or a
// fill of memory that has been freed since it was described is a defect, and such a fault.
void work_run(const DeviceWork *work, const WorkOrigin *origin, Time start, WorkOutcome *outcome);
