// Finds the memory of a cuBLAS call's operands as its work starts, reports what is wrong with it,
// and tells those who watch memory of its use.
#pragma once

#include "device/blas/compute.h"
#include "device/objects/work.h"
#include "soft/touch.h"

// What the batches of one operand use of one allocation.
typedef struct {
    SoftRange range;
    uint64_t bytes; // fewer than the range's, if it has gaps
    MemoryKind memory;
    bool is_written;
} BlasTraffic;

typedef struct {
    BlasJob job;
    const WorkOrigin *origin;
    BlasTraffic *traffic; // a vector
    MemoryTouch *touches; // a vector, under `check`
    bool is_lost;         // some operand is out of reach, so nothing can be computed
    unsigned reported;    // a bit for each operand that has had a defect
} BlasMemory;

// Between reach_begin and reach_end. Outside `check`, a lost operand is a fault of the context.
// Under `check` the result counts as written from now on, even if it is lost.
BlasMemory blas_find_memory(const BlasWork *work, const WorkOrigin *origin);
// All but the traffic, which is the caller's.
void blas_memory_free(BlasMemory *memory);
