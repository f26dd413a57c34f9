// How long a launch would take on a card: see docs/time-model.md.
//
// A launch's demand follows from that launch alone. Its time also depends on what L2 holds.
#pragma once

#include "gpu/model.h"
#include "gpu/sass.h"
#include "soft/estimate.h"

// Makes the kernel's counted launches give a demand, and count machine instructions. It is due
// before the first of them. `sass` is a vector of the kernel's code for the model, or NULL if there
// is none; `local_bytes` is a thread's, with spills.
void soft_kernel_target(const SoftKernel *kernel, const GpuModel *model,
                        const SassInstruction *sass, uint32_t local_bytes);

// They are counted by reference. Both take NULL, and are safe across threads.
SoftDemand *soft_demand_keep(SoftDemand *demand);
void soft_demand_release(SoftDemand *demand);
size_t soft_demand_bytes(const SoftDemand *demand);

// What one device's L2 holds. It starts zeroed, and is for one thread at a time.
typedef struct {
    struct WarmExtent *extents; // a vector, the newest last
    uint64_t uses;
} WarmCache;

// A copy or a fill uses some bytes of an allocation. Returns the share of them that L2 held.
double warm_cache_transfer(WarmCache *cache, const GpuModel *model,
                           const SoftAllocation *allocation, uint64_t offset, uint64_t bytes);
void warm_cache_empty(WarmCache *cache);

// The launch runs on the cache, and changes it. Its program must still be loaded. The result lasts
// until the demand is released or estimated again.
const LaunchEstimate *soft_estimate(SoftDemand *demand, WarmCache *cache);
