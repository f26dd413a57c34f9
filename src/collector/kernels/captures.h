// Captures launches for the software device: see record/capture.h. It only reads, so the program's
// results stay as they are. Call these with the lock of launches held.
#pragma once

#include "collector/kernels/kernel_launch.h"

// Quick, and for a launch that need not be identified: whether its kernel and shape have been
// judged.
bool captures_have_judged(const KernelLaunch *launch);
// Whether it is worth capturing: it is of its kernel's first shapes, or far larger than those.
bool captures_judge(const KernelLaunch *launch);
// Unless `memory_is_ready`, it is a graph's kernel whose input is yet to be made.
void captures_take(const KernelLaunch *launch, bool memory_is_ready);
