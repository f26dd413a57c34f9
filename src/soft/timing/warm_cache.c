// What L2 holds between launches: ranges of allocations, in the order in which they were last used.
//
// A launch or a copy is taken to go through all its ranges together, from their starts to their
// ends. So between two uses of a byte lie the rest of the first, all that came between, and the
// start of the second.
#include <math.h>

#include "base/vec.h"
#include "soft/timing/demand.h"

enum { MOST_EXTENTS = 128, POSITIONS = 8 };

typedef struct WarmExtent {
    uint64_t use; // the same for those of one launch
    uint32_t allocation;
    uint64_t low, end;
    double density; // the share of its lines that were used
} WarmExtent;

static double extent_bytes_held(const WarmExtent *extent) {
    return (double)(extent->end - extent->low) * extent->density;
}

static WarmExtent extent_of_region(const Region *region, uint64_t use) {
    double density = region->distinct_lines * LINE_BYTES / (double)(region->end - region->low);
    return (WarmExtent){use, region->allocation, region->low, region->end, fmin(1, density)};
}

static double survival_between(const GpuCosts *costs, double first, double between, double second) {
    if (l2_survival(costs, between + fmax(first, second)) == 1) return 1;
    double sum = 0;
    for (int i = 0; i < POSITIONS; i++) {
        double position = (i + 0.5) / POSITIONS;
        sum += l2_survival(costs, (1 - position) * first + between + position * second);
    }
    return sum / POSITIONS;
}

static double warmth_of(const WarmCache *cache, const GpuCosts *costs, const WarmExtent *wanted,
                        double own_bytes) {
    double warm = 0, between = 0;
    for (size_t end = arrlenu(cache->extents), first; end; end = first) {
        double bytes = 0, shared = 0;
        for (first = end; first && cache->extents[first - 1].use == cache->extents[end - 1].use;) {
            const WarmExtent *old = &cache->extents[--first];
            bytes += extent_bytes_held(old);
            if (old->allocation == wanted->allocation)
                shared += fmax(0, fmin((double)old->end, (double)wanted->end) -
                                      fmax((double)old->low, (double)wanted->low)) *
                          fmin(1, share_of(old->density, wanted->density));
        }
        if (shared) warm += shared * survival_between(costs, bytes, between, own_bytes);
        between += bytes;
    }
    return fmin(1, warm / (double)(wanted->end - wanted->low));
}

// What is used again moves to the end. An extent that had many more of the lines stays as it is.
static void take_out_overlaps(WarmCache *cache, const WarmExtent *added) {
    for (ptrdiff_t i = arrlen(cache->extents); i-- > 0;) {
        WarmExtent before = cache->extents[i], after = before;
        if (before.allocation != added->allocation || before.end <= added->low ||
            before.low >= added->end || before.density > 2 * added->density)
            continue;
        before.end = added->low;
        after.low = added->end;
        arrdel(cache->extents, i);
        if (after.low < after.end) arrins(cache->extents, i, after);
        if (before.low < before.end) arrins(cache->extents, i, before);
    }
}

// Returns the bytes of all that it keeps.
static double forget_old_extents(WarmCache *cache, const GpuCosts *costs) {
    size_t count = arrlenu(cache->extents), first = count;
    double bytes = 0;
    while (first && count - first < MOST_EXTENTS &&
           (bytes < costs->l2_no_hit_bytes ||
            cache->extents[first - 1].use == cache->extents[first].use))
        bytes += extent_bytes_held(&cache->extents[--first]);
    if (first) arrdeln(cache->extents, 0, first);
    return bytes;
}

double warm_cache_use(WarmCache *cache, const GpuCosts *costs, const Region *regions, size_t count,
                      double *warmth) {
    double own_bytes = 0;
    cache->uses++;
    for (size_t i = 0; i < count; i++)
        own_bytes += regions[i].on_host ? 0 : regions[i].distinct_lines * LINE_BYTES;
    for (size_t i = 0; i < count; i++) {
        WarmExtent wanted = extent_of_region(&regions[i], cache->uses);
        warmth[i] = regions[i].on_host ? 0 : warmth_of(cache, costs, &wanted, own_bytes);
    }
    for (size_t i = count > MOST_EXTENTS ? count - MOST_EXTENTS : 0; i < count; i++) {
        WarmExtent added = extent_of_region(&regions[i], cache->uses);
        if (regions[i].on_host) continue;
        take_out_overlaps(cache, &added);
        arrput(cache->extents, added);
    }
    return 1 - l2_survival(costs, forget_old_extents(cache, costs));
}

double warm_cache_transfer(WarmCache *cache, const GpuModel *model,
                           const SoftAllocation *allocation, uint64_t offset, uint64_t bytes) {
    Region region = {.allocation = (uint32_t)allocation->serial,
                     .low = offset,
                     .end = offset + bytes,
                     .distinct_lines = (double)bytes / LINE_BYTES};
    double warmth = 0;
    if (bytes) warm_cache_use(cache, &model->costs, &region, 1, &warmth);
    return warmth;
}

void warm_cache_empty(WarmCache *cache) { arrfree(cache->extents); }
