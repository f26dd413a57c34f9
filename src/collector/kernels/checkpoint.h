// Saves all the memory that a context's kernels can write, so that the collector can launch them
// again and leave no trace. While any checkpoint is held, other threads wait in their calls for
// memory, and kernels print nothing. Call these with the lock of launches held.
#pragma once

#include "collector/kernels/snapshot.h"

// CUPTI's struct, whose header is C++.
typedef struct {
    size_t size;
    CUcontext context;
    size_t reserved_device_mib, reserved_host_mib;
    uint8_t may_overwrite, optimizations;
    void *private_state;
} CuptiCheckpoint;

// One of the two is in use.
typedef struct {
    CuptiCheckpoint whole;
    Snapshot snapshot;
} Checkpoint;

// Before the program's first call.
void checkpoints_start(void);

// Waits for the context's work. False, with a clause, if the memory cannot be saved, or if a kernel
// could write some that would not be.
bool checkpoint_save(Checkpoint *checkpoint, const KernelLaunch *launch, const char **obstacle);
// The same for some work of a graph, on one stream.
bool checkpoint_save_steps(Checkpoint *checkpoint, const GraphStep *steps, size_t count,
                           const char **obstacle);
// Waits likewise.
void checkpoint_restore(Checkpoint *checkpoint);
void checkpoint_free(Checkpoint *checkpoint);
