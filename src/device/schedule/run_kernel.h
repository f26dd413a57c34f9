// Runs a kernel on the software device.
#pragma once

#include "device/watch/kernel_cost.h"

// Both give up the lock meanwhile.
// `start` is what its threads' clocks count from. The result is for kernel_cost_settle.
KernelCost *kernel_run(const KernelWork *work, const WorkOrigin *origin, Time start);
// Until no kernel is running.
void kernels_await_running(void);
