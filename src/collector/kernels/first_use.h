// The driver sets some things up in device memory at a kernel's first launch: its code and
// variables, and the heap. A checkpoint from before that would lack them, or undo them.
#pragma once

#include "collector/kernels/kernel_launch.h"

void first_use_on_module(const CUpti_ModuleResourceData *module);
// Has the driver do it now. False for a kernel that launches others, whose runtime only its own
// launch sets up. Call it with the lock of launches held.
bool first_use_prepare(const KernelLaunch *launch);
