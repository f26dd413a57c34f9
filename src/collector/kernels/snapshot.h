// A copy of the memory that some work can write, which leaves out the host's memory that the work
// cannot reach. CUPTI's checkpoints restore that too, and so undo what other threads have written
// meanwhile, such as the next batch of a data loader.
#pragma once

#include "collector/kernels/graph_steps.h"
#include "record/capture.h"

typedef struct {
    CapturedMemory *ranges; // a vector
    CUdeviceptr copy;       // on the device, or else at `host_copy`
    void *host_copy;
    CUstream stream;
} Snapshot;

typedef struct {
    // Otherwise none is taken where the work reaches all of the host's memory.
    bool is_only_way;
    // Nothing else writes the device's memory. Then it takes all of that if there is room, since an
    // address may be disguised.
    bool is_alone;
} SnapshotTerms;

// With the device idle. False if none is needed, or if it is not known what the steps can write.
bool snapshot_take(Snapshot *snapshot, const GraphStep *steps, size_t count, SnapshotTerms terms);
// Waits for the copies. False if one fails.
bool snapshot_restore(const Snapshot *snapshot);
void snapshot_free(Snapshot *snapshot);
