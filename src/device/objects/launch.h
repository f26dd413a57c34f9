// Checks a launch as the card would, and takes its arguments.
#pragma once

#include "device/objects/work.h"

typedef struct {
    Function *function; // loaded
    dim3 grid, block;
    size_t shared_bytes;
    void **arguments;
    bool cooperative;
    dim3 cluster; // or 0
    // In place of `arguments`: their bytes, laid out as the kernel has them.
    const void *packed_arguments;
    size_t packed_bytes;
} LaunchRequest;

// A grid or a block beyond the device's limits gives cudaErrorInvalidConfiguration.
Status launch_describe(const LaunchRequest *request, DeviceWork *work);
