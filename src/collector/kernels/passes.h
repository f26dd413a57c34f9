// Reads a set of counters over launches on one device. Call these with the lock of launches held.
//
// To program the counters for a pass takes 25 ms on some machines. So a set of one pass stays open
// from one launch to the next, and their records are written when it is closed.
#pragma once

#include "collector/kernels/counted_records.h"
#include "collector/kernels/range_profiler.h"

// It starts zeroed. A device's counters serve one context at a time.
typedef struct {
    RangeProfiler profiler;
    Recall recall; // of the launch under way
    // In the open pass: its ranges so far, and a vector of its launches.
    size_t ranges;
    struct PendingLaunch *pending;
    bool is_open;
} Passes;

// Makes all passes but the last, which the caller launches before passes_end. CUPTI_ERROR_NOT_READY
// means only that the launch is not valid.
CUptiResult passes_begin(Passes *passes, const KernelLaunch *launch, const CounterSet *set);
CUptiResult passes_end(Passes *passes, const KernelLaunch *launch, bool was_launched);
// Due before the GPU gets any other kernel, such as the driver's own for a memset: ranges have no
// names, so it would be taken for the next launch.
CUptiResult passes_close(Passes *passes);
// From now on, each launch has a pass of its own.
void passes_never_stay_open(void);
