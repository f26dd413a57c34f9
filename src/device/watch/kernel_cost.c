// Times launches with the model of soft/timing.h, on a cache for each device.
#include "device/watch/kernel_cost.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "device/platform.h"
#include "device/watch/estimate_records.h"
#include "soft/timing.h"

struct KernelCost {
    SoftDemand *demand; // or NULL, and then it has its time
    const LibraryKernel *kernel;
    int device;
    uint32_t sample;
    KernelTime time;
    uint64_t counts[]; // of the sample
};

static WarmCache caches[MAX_DEVICES];

KernelCost *kernel_cost_new(const KernelWork *work, const WorkOrigin *origin,
                            const SoftResult *result, uint32_t sample) {
    if (!result->demand) return NULL;
    size_t count_bytes = sample ? sizeof result->counts : 0;
    KernelCost *cost = xmalloc(sizeof *cost + count_bytes);
    *cost = (KernelCost){.demand = soft_demand_keep(result->demand),
                         .kernel = work->function->kernel,
                         .device = origin->context->device,
                         .sample = sample};
    memcpy(cost->counts, result->counts, count_bytes);
    return cost;
}

static KernelTime estimate_and_record(const KernelCost *cost, WarmCache *cache) {
    // What came before a captured launch is not known. It finds in L2 what it would leave there.
    if (platform.replayed_blocks) soft_estimate(cost->demand, cache);
    const LaunchEstimate *estimate = soft_estimate(cost->demand, cache);
    KernelTime time = {llround(estimate->ns), estimate->room, 0};
    for (CardUnit unit = 0; unit < UNIT_OF_KINDS; unit++)
        time.load = fmax(time.load, estimate->busy[unit]);
    if (cost->sample) estimate_record(cost->kernel, cost->sample, cost->counts, estimate);
    soft_demand_release(cost->demand);
    return time;
}

KernelTime kernel_cost_settle(KernelCost *cost) {
    if (!cost) return (KernelTime){0};
    KernelTime time = cost->demand ? estimate_and_record(cost, &caches[cost->device]) : cost->time;
    free(cost);
    return time;
}

KernelCost *kernel_cost_shrink(KernelCost *cost, WarmCache *cache) {
    if (!cost) return NULL;
    KernelCost *small = xmalloc(sizeof *small);
    *small = (KernelCost){.time = estimate_and_record(cost, cache)};
    free(cost);
    return small;
}

// The memory may have been freed since.
double kernel_cost_note_transfer(int device, uint64_t address, uint64_t bytes) {
    const SoftAllocation *allocation = soft_find(address) ?: soft_find_near(address);
    if (!allocation || address < allocation->address) return 0;
    return warm_cache_transfer(&caches[device], platform.model, allocation,
                               address - allocation->address, bytes);
}

void kernel_cost_empty_l2(int device) { warm_cache_empty(&caches[device]); }

double kernel_cost_share_fitting_l2(double bytes) {
    const GpuCosts *costs = card_costs();
    if (bytes <= costs->l2_all_hit_bytes) return 1;
    if (bytes >= costs->l2_no_hit_bytes) return 0;
    return (costs->l2_no_hit_bytes - bytes) / (costs->l2_no_hit_bytes - costs->l2_all_hit_bytes);
}
