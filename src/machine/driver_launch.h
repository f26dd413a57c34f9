// A launch as cuLaunchKernelEx takes it.
#pragma once

#include <cuda.h>

#include "record/record.h"

// `config` points into it, so it cannot be copied.
typedef struct {
    CUlaunchConfig config;
    CUlaunchAttribute attributes[2];
} DriverLaunch;

// In the default stream. `cluster` is all 0 for none.
void driver_launch_describe(DriverLaunch *launch, const Sample *shape,
                            uint32_t dynamic_shared_bytes, const uint32_t cluster[3],
                            bool is_cooperative);
