// Runs a queued kernel on the software device.
#pragma once

#include "device/objects/work.h"

// The members that SHAPE_FIELDS gives a record.
#define SHAPE_RECORD(work)                                                        \
    .grid_x = (work)->grid.x, .grid_y = (work)->grid.y, .grid_z = (work)->grid.z, \
    .block_x = (work)->block.x, .block_y = (work)->block.y, .block_z = (work)->block.z

static inline int kernel_block_size(const KernelWork *work) {
    return (int)(work->block.x * work->block.y * work->block.z);
}

void kernel_record(const KernelWork *work, const Origin *origin);
// Gives up the lock while the kernel runs.
void kernel_run(const KernelWork *work, const Origin *origin);
