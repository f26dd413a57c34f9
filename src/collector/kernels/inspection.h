// What the second run of --deep measures on source lines: the stalls of each kernel, and the counts
// of one. Each takes a launch of its own, under a checkpoint.
#pragma once

#include "collector/kernels/kernel_launch.h"

// Once for each launch: whether it is the one to inspect for its shape.
bool inspection_claims(const KernelLaunch *launch);
// With the lock of launches held, and the context's counters released.
void inspection_make(const KernelLaunch *launch);
