// Empties the L2 cache before a counted launch, as ncu does. Times and hit rates then do not depend
// on what ran before, nor on whether the kernel is replayed.
#pragma once

#include "collector/kernels/kernel_launch.h"

// None of these is safe across threads.

// The launch's context must be current. Each loads the sweep once; where it cannot, for want of
// memory say, the cache stays as it is.
void cache_sweep_load(const KernelLaunch *launch);
// In its stream. Returns whether it launched one.
bool cache_sweep_before(const KernelLaunch *launch);
// For a context that is about to end, and takes the sweep's memory with it.
void cache_sweep_forget(CUcontext context);
