// CUPTI's PC sampling, which looks at a warp of each SM now and then: at which instruction it is,
// and why it does not issue. It cannot be on while counters are read.
#pragma once

#include "collector/kernels/kernel_launch.h"

typedef struct {
    const char *function, *reason; // they last as long as the process
    uint64_t cubin_crc, offset;
    uint32_t samples;
} StallSample;

// Launches the kernel once more, and gives a vector. `duration` is about how long it takes.
CUptiResult pc_sampler_run(const KernelLaunch *launch, Time duration, StallSample **samples);
