// A kernel launch as the driver's callbacks show it, whichever call made it.
#pragma once

#include "machine/cupti.h"
#include "record/record.h"

// The driver calls that launch one kernel or a graph, for a Watcher.
#define KERNEL_LAUNCH_CALLS                                                          \
    "cuLaunchKernel$ cuLaunchKernel_ptsz$ cuLaunchKernelEx$ cuLaunchKernelEx_ptsz$ " \
    "cuLaunchCooperativeKernel$ cuLaunchCooperativeKernel_ptsz$ cuGraphLaunch$ "     \
    "cuGraphLaunch_ptsz$"

// Fills all of a sample but its id. False if the call runs nothing now: it is not a launch, or its
// stream is being captured into a graph.
bool kernel_launch_describe(CUpti_CallbackId id, const CUpti_CallbackData *call, Sample *sample);
// The stream of a launch that could be described.
CUstream kernel_launch_stream(CUpti_CallbackId id, const CUpti_CallbackData *call);
