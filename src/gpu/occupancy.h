// Theoretical occupancy: how many of a kernel's blocks fit on an SM, and what stops more.
#pragma once

#include <stdbool.h>

#include "gpu/architecture.h"

// A field that is 0 sets no limit.
typedef struct {
    int registers;      // a thread
    int static_shared;  // bytes a block, without the driver's reserve
    int dynamic_shared; // bytes a block; the kernel is taken to have opted in to that much
    int max_threads;    // a block, from __launch_bounds__
    int barriers;
    bool prefers_carveout;
    int carveout_percent; // of the most shared memory that an SM can have
} KernelNeeds;

typedef enum {
    LIMITER_WARPS, // the SM is full, or the block size does not divide its warps
    LIMITER_REGISTERS,
    LIMITER_SHARED,
    LIMITER_BLOCKS, // the blocks are too small to fill the SM
    LIMITER_BARRIERS,
    LIMITER_BLOCK_SIZE, // the block is larger than the kernel or the GPU allows
} Limiter;

typedef struct {
    int block_size;
    int blocks, warps; // on an SM at once; 0 if the kernel cannot be launched so
    double fraction;   // of the SM's warps
    Limiter limiter;   // of several that allow no more blocks, the first in the enum
} Occupancy;

Occupancy occupancy_at(const Architecture *architecture, KernelNeeds needs, int block_size);
// At the largest block size that reaches the highest occupancy, which is the one that
// cudaOccupancyMaxPotentialBlockSize gives.
Occupancy occupancy_best(const Architecture *architecture, KernelNeeds needs);

// "registers", "shared memory"...
const char *limiter_name(Limiter limiter);
