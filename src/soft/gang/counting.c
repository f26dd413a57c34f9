// Counting a gang's access at once, when its shape will not be seen again.
//
// The usual cases are counted here for several warps together. They give what run/cost.c would.
#include "soft/gang/shape.h"

#ifdef __AVX2__

#include "soft/gang/distinct.h"

// What each of some warps takes: sectors or wavefronts, and different addresses.
typedef struct {
    GangCounts passes, distinct;
    uint32_t warps; // a bit for each
} GangCosts;

enum { FEWEST_WARPS_AT_ONCE = 2 };

typedef uint64_t ElementSets __attribute__((vector_size(32), aligned(8)));

// Finds the elements of warps for as long as the lanes of each lie within 64 of them.
LANES_INLINE void find_compact_warps(AccessShape *shape, uint32_t warps, uint32_t phase,
                                     unsigned bytes) {
    uint32_t rest = warps;
    for (; rest; rest &= rest - 1) {
        unsigned warp = first_lane(rest);
        const int32_t *offsets = shape->offsets + warp * WARP_LANES;
        int32_t origin = compact_origin(offsets, phase, bytes);
        shape->elements[warp] = set_of_keys(offsets, origin, (unsigned)__builtin_ctz(bytes));
        if (!shape->elements[warp]) break;
    }
    shape->compact_warps = warps & ~rest;
    shape->compact_phase = phase;
}

LANES_INLINE ElementSets elements_of_four_warps(const AccessShape *shape, unsigned first) {
    // They may just have been stored one by one, so one wide load would have to wait.
    const volatile uint64_t *elements = shape->elements + first;
    return (ElementSets){elements[0], elements[1], elements[2], elements[3]};
}

LANES_INLINE GangCosts cost_compact_warps(AccessShape *shape, uint32_t warps, uint32_t phase,
                                          PtxSpace space, unsigned bytes) {
    if (!shape->compact_warps) find_compact_warps(shape, warps, phase, bytes);
    if (!shape->compact_warps) return (GangCosts){0};
    unsigned shift = (unsigned)__builtin_ctz(bytes), per_sector = SECTOR_BYTES >> shift;
    unsigned moved = (phase - shape->compact_phase) % SECTOR_BYTES >> shift;
    // The bits of a sector's elements but the last.
    uint64_t inner = ~(UINT64_MAX / ((UINT64_C(1) << per_sector) - 1) << (per_sector - 1));
    ElementSets elements[2], passes[2], extra[2];
    for (unsigned i = 0; i < 2; i++) {
        ElementSets set = elements[i] = elements_of_four_warps(shape, 4 * i), within = set << moved;
        // One more pass, if two words share a bank or elements have moved into a further sector.
        passes[i] = space == PTX_SHARED ? (ElementSets){0} + 1
                                        : (((within & inner) + inner) | within) & ~inner;
        ElementSets beyond = space == PTX_SHARED ? set & set >> 32 : (within >> moved) ^ set;
        extra[i] = (ElementSets)(beyond != 0) & 1;
    }
    __m256i extras = _mm256_permutevar8x32_epi32((__m256i)(extra[0] | extra[1] << 32),
                                                 _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    return (GangCosts){
        count_bits_of_sets((__m256i)passes[0], (__m256i)passes[1]) + (GangCounts)extras,
        count_bits_of_sets((__m256i)elements[0], (__m256i)elements[1]), shape->compact_warps};
}

__attribute__((noinline)) static GangCounts count_distinct_halves(const int32_t *offsets,
                                                                  int32_t origin, unsigned shift) {
    return count_distinct_keys(offsets, origin, shift, 2);
}

// For those of the warps whose sectors and elements can be told apart in 16 bits.
LANES_INLINE GangCosts cost_spread_warps(const AccessShape *shape, uint32_t warps, uint32_t phase,
                                         unsigned bytes) {
    const int32_t origin = ((shape->low + (int32_t)phase) & -SECTOR_BYTES) - (int32_t)phase;
    const unsigned shift = (unsigned)__builtin_ctz(bytes);
    const uint32_t last = shape->span - 1 + (uint32_t)(shape->low - origin);
    if (last >> shift <= UINT8_MAX && last / SECTOR_BYTES < 32)
        return (GangCosts){
            count_bits_of_warps(sets_of_small_keys(shape->offsets, origin, SECTOR_BITS)),
            count_distinct_keys(shape->offsets, origin, shift, 1), warps};
    if (last / SECTOR_BYTES > UINT16_MAX) return (GangCosts){0};
    GangCounts sectors = count_distinct_halves(shape->offsets, origin, SECTOR_BITS);
    uint32_t sharing =
        warps & gang_mask_warps((GangMask)(sectors != count_bits_of_warps(shape->mask)));
    if (__builtin_popcount(sharing) < FEWEST_WARPS_AT_ONCE || last >> shift > UINT16_MAX)
        return (GangCosts){sectors, sectors, warps & ~sharing};
    return (GangCosts){sectors, count_distinct_halves(shape->offsets, origin, shift), warps};
}

// Adds the warps to the totals, but for any that may be the worst so far. Returns those that it
// added.
LANES_INLINE uint32_t add_gang_costs(const AccessShape *shape, GangCosts costs, PtxSpace space,
                                     unsigned bytes) {
    if (!costs.warps) return 0;
    SiteTotals *totals = shape->site->totals[space];
    typedef uint16_t Sums __attribute__((vector_size(16)));
    GangCounts sectors = costs.passes, distinct = costs.distinct;
    GangCounts ideal = (distinct * (int32_t)bytes + SECTOR_BYTES - 1) >> SECTOR_BITS;
    GangCounts waste = (sectors - ideal) & (sectors > (int32_t)most_coalesced_sectors(bytes));
    if (space == PTX_SHARED) ideal = (GangCounts){0} + 1, waste = sectors - 1;
    GangCounts wanted = ((GangCounts){1, 2, 4, 8, 16, 32, 64, 128} & (int32_t)costs.warps) != 0;
    GangCounts added = wanted & ((waste == 0) | (waste < (int32_t)totals->worst_waste));
    __m256i both = _mm256_hadd_epi32((__m256i)((sectors | distinct << 16) & added),
                                     (__m256i)((ideal | waste << 16) & added));
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    Sums sums = (Sums)_mm_hadd_epi32(half, half);
    uint32_t done = gang_mask_warps((GangMask)added);
    totals->requests += (uint64_t)__builtin_popcount(done);
    totals->passes += sums[0];
    totals->distinct += sums[1];
    totals->ideal += sums[2];
    totals->scattered += sums[3];
    totals->lanes += gang_mask_lanes(shape->mask & (GangMask)added);
    return done;
}

// Returns the warps that are still to be counted.
LANES_INLINE uint32_t count_global_access(AccessShape *shape, uint32_t phase, uint32_t warps,
                                          unsigned bytes) {
    warps &= ~add_gang_costs(shape, cost_compact_warps(shape, warps, phase, PTX_GLOBAL, bytes),
                             PTX_GLOBAL, bytes);
    uint32_t spread = warps & ~shape->compact_warps;
    if (__builtin_popcount(spread) < FEWEST_WARPS_AT_ONCE) return warps;
    return warps & ~add_gang_costs(shape, cost_spread_warps(shape, spread, phase, bytes),
                                   PTX_GLOBAL, bytes);
}

#endif

void PER_ISA(gang_count_access)(Gang *gang, AccessShape *shape, uint32_t phase) {
    const SiteInfo *info = shape->site->info;
    SiteTotals *totals = shape->site->totals[shape->space];
    if (!info->counted) return;
    uint32_t warps = gang_mask_warps(shape->mask);
    bool plain = totals && info->counted == 1 && info->counted_bytes == info->bytes &&
                 info->kind != ACCESS_ATOMIC;
    if (plain && shape->space == PTX_SHARED && info->bytes <= 4 && shape->pattern &&
        shape->pattern->one_lane_a_bank) {
        uint64_t requests = (uint64_t)__builtin_popcount(warps),
                 lanes = gang_mask_lanes(shape->mask);
        totals->requests += requests;
        totals->passes += requests;
        totals->ideal += requests;
        totals->distinct += lanes;
        totals->lanes += lanes;
        return;
    }
#ifdef __AVX2__
    if (plain && shape->space == PTX_SHARED && info->bytes == 4 &&
        shape->offsets == shape->own_offsets)
        warps &= ~add_gang_costs(shape, cost_compact_warps(shape, warps, phase, PTX_SHARED, 4),
                                 PTX_SHARED, 4);
    if (plain && shape->space == PTX_GLOBAL)
        warps = info->bytes == 4 ? count_global_access(shape, phase, warps, 4)
                                 : count_global_access(shape, phase, warps, info->bytes);
#endif
    EACH_LANE(warp, warps)
    site_count_offsets(gang->worker, shape->site, shape->space, phase,
                       shape->offsets + warp * WARP_LANES, shape->mask[warp], 1);
}
