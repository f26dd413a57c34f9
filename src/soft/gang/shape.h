// Where a gang's lanes are at one access, as offsets from some address.
//
// If the address has a pattern, its shape under a mask is worked out once and kept. A repeat then
// takes one bounds check and one increment, as a Site's pattern does for a warp.
#pragma once

#include "soft/gang/handlers.h"
#include "soft/run/site.h"
#include "soft/timing/hearing.h"

// The running lanes are all at one address; or else, what each half of each warp does.
typedef enum { FORM_ONE_PLACE, FORM_CONTIGUOUS, FORM_BROADCAST, FORM_SCATTERED } AccessForm;

typedef struct AccessShape {
    StoreEntry entry;
    const LanePattern *pattern;
    int32_t origin; // what offsets count from, in the pattern
    uint32_t span;  // from `low` to the end of the last byte
    GangMask mask;
    uint8_t form, space;
    bool whole;    // the warps from the first to the last have all their lanes
    bool periodic; // they all have the same lanes, at the same places
    bool in_rows;  // they begin with warp 0, are whole and contiguous, and are `row_stride` apart
    int32_t row_stride;
    int32_t low;                   // the least offset; 0 in a shape that is kept
    uint32_t phases;               // a bit for each entry of `hits` in use
    int32_t starts[GANG_WARPS][2]; // unless scattered: where lanes 0 and 16 are, or would be
    // In the warps that run, any lane's is safe to read. Where a measured shape has its own, a lane
    // that does not run has that of its warp's first that does.
    const int32_t *offsets;
    WatchedAccess watched;
    LineResidues residues;
    Site *site;
    struct AccessShape *next;
    // Of a shape that is only measured: the address register's value at offset 0, and for each of
    // `compact_warps` a bit for each element from its compact_origin at `compact_phase`.
    uint64_t lead;
    uint32_t compact_warps, compact_phase;
    uint64_t elements[GANG_WARPS];
    uint64_t hits[SECTOR_BYTES]; // of one that is kept, by the lowest address within its sector
    LANES_ALIGNED int32_t own_offsets[GANG_LANES];
} AccessShape;

// The offset of the first of 64 elements that may hold all of a warp's lanes: a sector's start.
static inline int32_t compact_origin(const int32_t *offsets, uint32_t phase, unsigned bytes) {
    return ((offsets[0] + (int32_t)phase - 8 * (int32_t)bytes) & -SECTOR_BYTES) - (int32_t)phase;
}

// ---- shapes.c ----

// For the gang's mask. NULL if it is not worth keeping, or the lanes are too far apart or differ in
// alignment.
AccessShape *shape_for(Gang *gang, const GangOp *op, const LanePattern *pattern, PtxSpace space);
// Fills in the shape's `watched`, but for what changes between accesses.
void shape_prepare_watched(AccessShape *shape, const Gang *gang, const GangOp *op);

// ---- locating.c ----

// Checks and counts an access whose lanes all lie in one global or shared range, tells the
// watchers, and gives its shape and the host address of its offset 0. Otherwise NULL, with nothing
// done.
const AccessShape *PER_ISA(gang_locate)(Gang *gang, const GangOp *op, uint8_t **host);

// For an access that it cannot locate: another space, several allocations, a stray lane or a fault.
void PER_ISA(gang_access_each_warp)(Gang *gang, const GangOp *op);

// If a load or store repeats `shape`, its op's last, in a known range: the host address of its
// lowest lane, which is at `*low`. Otherwise NULL.
LANES_INLINE uint8_t *find_last_shape(Gang *gang, const GangOp *op, const AccessShape *shape,
                                      bool shared, unsigned bytes, uint64_t *low) {
    const GangValue *address = gang_value(gang, op, 0);
    if (!shape || shape->pattern != address->pattern ||
        !gang_mask_is_empty(shape->mask ^ gang->mask))
        return NULL;
    *low = address->base + (uint64_t)(op->offset + shape->origin);
    if (*low & (bytes - 1)) return NULL;
    if (shared) {
        *low = (uint32_t)*low;
        return *low + shape->span <= gang->block->shared_bytes ? gang->block->shared + *low : NULL;
    }
    const Site *site = shape->site;
    return site_holds(site, *low, shape->span) && shape->space == site->space
               ? site->host + (*low - site->start)
               : NULL;
}

LANES_INLINE const WatchedAccess *shape_as_watched(const Gang *gang, AccessShape *shape,
                                                   uint64_t base) {
    shape->watched.base = base;
    shape->watched.first_warp = (uint8_t)gang->warps->number;
    return &shape->watched;
}

LANES_INLINE void tell_of_shape(const Gang *gang, AccessShape *shape, uint64_t base) {
    const WatchedAccess *access = shape_as_watched(gang, shape, base);
    watchers_tell(gang->worker, gang->block, &access, 1);
}

LANES_INLINE void count_shape_hit(AccessShape *shape, uint64_t low) {
    shape->hits[low % SECTOR_BYTES]++;
    shape->phases |= 1U << low % SECTOR_BYTES;
}

LANES_INLINE void shape_hit(const Gang *gang, AccessShape *shape, uint64_t low) {
    count_shape_hit(shape, low);
    if (!shape->site->watched) return;
    const Sampler *sampler = gang->worker->lone_sampler;
    if (!sampler ||
        !sampler_passes_over(sampler, gang->block, &shape->watched, low, gang->warps->number))
        tell_of_shape(gang, shape, low);
}

// Blocks tend to advance evenly through global memory, but with too much between for the processor
// to notice. Into the second cache: the rows of a tile often fall in one set of the first.
LANES_INLINE void prefetch_shape_ahead(const Gang *gang, const AccessShape *shape, uint64_t low,
                                       const uint8_t *host, unsigned bytes) {
    enum { STEPS = 3, DENSE = 4 };
    uintptr_t ahead = (uintptr_t)host + STEPS * (low - shape->site->previous);
    shape->site->previous = low;
    if (shape->form == FORM_CONTIGUOUS && !shape->periodic) {
        for (size_t warp = gang->first, end = gang->end; warp < end; warp++)
            for (unsigned half = 0; half < 2; half++)
                for (unsigned at = 0; at < HALF_WARP * bytes; at += CACHE_LINE)
                    __builtin_prefetch((void *)(ahead + (uintptr_t)shape->starts[warp][half] + at),
                                       0, 2);
    } else if (shape->form == FORM_SCATTERED && shape->span <= DENSE * GANG_LANES * bytes) {
        for (size_t at = 0; at < shape->span; at += CACHE_LINE)
            __builtin_prefetch((void *)(ahead + at), 0, 2);
    }
}

// ---- counting.c ----

// `phase` is the address of offset 0 within its sector.
void PER_ISA(gang_count_access)(Gang *gang, AccessShape *shape, uint32_t phase);
