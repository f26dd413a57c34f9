// A kernel launch as the driver's callbacks or a graph's node show it.
#pragma once

#include "base/file.h"
#include "machine/cupti.h"
#include "record/record.h"

// The driver calls that launch one kernel or a graph, for a Watcher.
#define KERNEL_LAUNCH_CALLS                                                          \
    "cuLaunchKernel$ cuLaunchKernel_ptsz$ cuLaunchKernelEx$ cuLaunchKernelEx_ptsz$ " \
    "cuLaunchCooperativeKernel$ cuLaunchCooperativeKernel_ptsz$ cuGraphLaunch$ "     \
    "cuGraphLaunch_ptsz$"

// Its pointers last as long as the call or the node.
typedef struct {
    Sample sample; // with no `id`
    const char *symbol;
    CUcontext context;
    CUstream stream;
    CUfunction function; // or a CUkernel
    void **parameters, **extra;
    uint32_t dynamic_shared_bytes, cluster[3];
    bool is_cooperative, is_in_graph;
} KernelLaunch;

// The graph that the call launches, or NULL.
CUgraphExec kernel_launch_graph(CUpti_CallbackId id, const CUpti_CallbackData *call);
// Reads the call's parameters, and asks nothing of the driver. Of the sample it fills only the
// shape and the correlation, and of a graph's launch there is no kernel. False if they are not
// valid.
bool kernel_launch_read(CUpti_CallbackId id, const CUpti_CallbackData *call, KernelLaunch *launch);
// Fills the rest. False if the launch runs nothing now, since its stream is being captured.
bool kernel_launch_identify(KernelLaunch *launch);

// NULL if the driver does not know it.
CUfunction kernel_launch_function(const KernelLaunch *launch);
// Those of `extra`, if it has any.
Bytes kernel_launch_packed_arguments(const KernelLaunch *launch);
// Launches it once more.
bool kernel_launch_repeat(const KernelLaunch *launch);
// A replayed collective would wait for ever for the other ranks.
bool kernel_launch_is_collective(const KernelLaunch *launch);

// For any of the driver's structs that give a launch's shape.
#define KERNEL_LAUNCH_TAKE_SHAPE(launch, from)                                                   \
    ((launch)->sample.grid_x = (from)->gridDimX, (launch)->sample.grid_y = (from)->gridDimY,     \
     (launch)->sample.grid_z = (from)->gridDimZ, (launch)->sample.block_x = (from)->blockDimX,   \
     (launch)->sample.block_y = (from)->blockDimY, (launch)->sample.block_z = (from)->blockDimZ, \
     (launch)->dynamic_shared_bytes = (from)->sharedMemBytes)

// Takes what matters to the kernel of one of a launch's attributes.
void kernel_launch_take_attribute(KernelLaunch *launch, const CUlaunchAttribute *attribute);
