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
} LaunchRequest;

// A grid or a block beyond the device's limits gives cudaErrorInvalidConfiguration.
Status launch_describe(const LaunchRequest *request, DeviceWork *work);
