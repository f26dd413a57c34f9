// The Kernel record of a launch whose counters are read. CUPTI's own record of it has no times, and
// the counters have nothing else, so the two are joined here, in whichever order they come.
#pragma once

#include "record/record.h"

// Before the launch.
void replayed_expect(uint32_t correlation);
// False if the kernel is not of a launch that was expected.
bool replayed_take_kernel(const Kernel *kernel);
// `duration` may be unknown.
void replayed_take_time(uint32_t correlation, Time end, Time duration);
