// How long launches take on the modelled card.
//
// That depends on what earlier work left in L2, so the clock asks here in an order that is the same
// on every run, and tells of copies and fills in that order too.
#pragma once

#include "device/objects/work.h"
#include "soft/timing.h"

enum { L2_SECTOR_BYTES = 32 };

// A launch that has run, and has not been timed yet.
typedef struct KernelCost KernelCost;

typedef struct {
    Time duration; // alone on the card, as a profiler would show it
    // From 0 to 1. Kernels run side by side while their shares of room sum to 1 at most, and at
    // full speed while their shares of the busiest unit do.
    double room, load;
} KernelTime;

// `result` may be freed afterwards. `sample` is the id of the launch's Sample, or 0.
KernelCost *kernel_cost_new(const KernelWork *work, const WorkOrigin *origin,
                            const SoftResult *result, uint32_t sample);
// Frees `cost`, and records the launch's estimates. NULL stands for a launch that did not run.
KernelTime kernel_cost_settle(KernelCost *cost);
// Makes the estimate now, on a cache of the caller's, and returns a far smaller cost in its place.
KernelCost *kernel_cost_shrink(KernelCost *cost, WarmCache *cache);

// A copy or a fill has read or written this memory of a device. Returns the share of it, from 0
// to 1, that L2 held before.
double kernel_cost_note_transfer(int device, uint64_t address, uint64_t bytes);
// As a benchmark does between its rounds.
void kernel_cost_empty_l2(int device);
// Of so many bytes that stream through L2. Those that are written stay there as far as they fit.
double kernel_cost_share_fitting_l2(double bytes);
