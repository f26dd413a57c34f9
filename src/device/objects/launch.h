// Checks a launch as the card would, and takes its arguments.
#pragma once

#include "device/objects/work.h"

typedef struct {
    const void *stub;
    dim3 grid, block;
    size_t shared_bytes;
    void **arguments;
    bool cooperative;
    dim3 cluster;     // or 0
    Context *context; // NULL for the current one
} LaunchRequest;

Work launch_work(const LaunchRequest *request);
