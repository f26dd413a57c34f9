// Runs a kernel on the software device.
#pragma once

#include "device/objects/work.h"

// Both give up the lock meanwhile.
void kernel_run(const KernelWork *work, const WorkOrigin *origin);
// Until no kernel is running.
void kernels_await_running(void);
