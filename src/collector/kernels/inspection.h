// What the second run of --deep measures on source lines: the stalls of each kernel, and the counts
// of one. Each takes a launch of its own, under a checkpoint. Where there can be none, the stalls
// are those of the program's next such launch. Call these with the lock of launches held.
#pragma once

#include "collector/kernels/kernel_launch.h"

// Once for each launch: whether it is one to inspect.
bool inspection_claims(const KernelLaunch *launch);
// With the context's counters released. True if the caller's own launch is to be sampled: that is
// then not counted, and inspection_end is due after it.
bool inspection_begin(const KernelLaunch *launch);
void inspection_end(const KernelLaunch *launch, bool was_launched);
// At the end, tells of kernels that had no next launch.
void inspection_finish(void);
