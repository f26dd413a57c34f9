// CUPTI's PC sampling, which looks at a warp of each SM now and then: at which instruction it is,
// and why it does not issue. It cannot be on while counters are read.
#pragma once

#include "collector/kernels/kernel_launch.h"

typedef struct {
    const char *function, *reason; // they last as long as the process
    uint64_t cubin_crc, offset;
    uint32_t samples;
} StallSample;

// Round one launch, which takes about `duration`. The second is due if the first succeeds: it waits
// for the launch, and gives a vector.
CUptiResult pc_sampler_begin(const KernelLaunch *launch, Time duration);
CUptiResult pc_sampler_end(const KernelLaunch *launch, StallSample **samples);
