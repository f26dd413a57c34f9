// Counting a gang's access at once, when its shape will not be seen again.
//
// The usual cases are counted here for several warps together. They give what run/cost.c would.

#include "soft/gang/shape.h"

#ifdef __AVX2__

// What each warp of an access takes. In shared memory, `sectors` are wavefronts.
typedef struct {
    AccessShape *shape;
    int32_t phase;
    uint32_t sectors[GANG_WARPS], distinct[GANG_WARPS];
} GangCounter;

LANES_INLINE const int32_t *offsets_of_warp(const GangCounter *counter, unsigned warp) {
    return counter->shape->offsets + warp * WARP_LANES;
}

enum { EIGHTS = WARP_LANES / 8 };

// Eight lanes' distances from `origin`, shifted right.
LANES_INLINE __m256i eight_keys(const int32_t *offsets, unsigned eighth, int32_t origin,
                                unsigned shift) {
    __m256i lanes = _mm256_load_si256((const __m256i *)offsets + eighth);
    return _mm256_srlv_epi32(_mm256_sub_epi32(lanes, _mm256_set1_epi32(origin)),
                             _mm256_set1_epi32((int)shift));
}

LANES_INLINE uint64_t or_of_long_words(__m256i words) {
    __m128i half = _mm256_castsi256_si128(words) | _mm256_extracti128_si256(words, 1);
    return (uint64_t)_mm_cvtsi128_si64(half | _mm_unpackhi_epi64(half, half));
}

// A bit for each of a warp's keys, or 0 if one is not below 64.
LANES_INLINE uint64_t set_of_keys(const int32_t *offsets, int32_t origin, unsigned shift) {
    __m256i one = _mm256_set1_epi32(1), low = {0}, high = {0}, all = {0};
    for (unsigned i = 0; i < EIGHTS; i++) {
        __m256i keys = eight_keys(offsets, i, origin, shift);
        low |= _mm256_sllv_epi32(one, keys);
        high |= _mm256_sllv_epi32(one, keys ^ _mm256_set1_epi32(32));
        all |= keys;
    }
    if (!_mm256_testz_si256(all, _mm256_set1_epi32(~63))) return 0;
    return or_of_long_words(_mm256_unpacklo_epi32(low, high) | _mm256_unpackhi_epi32(low, high));
}

// Finds the elements of warps for as long as the lanes of each lie within 64 of them.
LANES_INLINE void find_compact_warps(AccessShape *shape, uint32_t warps, int32_t phase,
                                     unsigned bytes) {
    uint32_t rest = warps;
    for (; rest; rest &= rest - 1) {
        unsigned warp = first_lane(rest);
        const int32_t *offsets = shape->offsets + warp * WARP_LANES;
        int32_t origin = ((offsets[0] + phase - 8 * (int32_t)bytes) & -SECTOR_BYTES) - phase;
        shape->elements[warp] = set_of_keys(offsets, origin, (unsigned)__builtin_ctz(bytes));
        if (!shape->elements[warp]) break;
    }
    shape->compact_warps = warps & ~rest;
    shape->compact_phase = (uint32_t)phase;
}

// Returns the other warps.
LANES_INLINE uint32_t count_compact_warps(GangCounter *counter, uint32_t warps, unsigned bytes) {
    AccessShape *shape = counter->shape;
    if (!shape->compact_warps) find_compact_warps(shape, warps, counter->phase, bytes);
    unsigned shift = (unsigned)__builtin_ctz(bytes), per_sector = SECTOR_BYTES >> shift;
    unsigned moved = ((uint32_t)counter->phase - shape->compact_phase) % SECTOR_BYTES >> shift;
    // The bits of a sector's elements but the last.
    uint64_t inner = ~(UINT64_MAX / ((UINT64_C(1) << per_sector) - 1) << (per_sector - 1));
    EACH_LANE(warp, shape->compact_warps) {
        uint64_t elements = shape->elements[warp], within = elements << moved;
        uint64_t sectors = (((within & inner) + inner) | within) & ~inner;
        counter->sectors[warp] =
            (uint32_t)__builtin_popcountll(sectors) + (within >> moved != elements);
        counter->distinct[warp] = (uint32_t)__builtin_popcountll(elements);
    }
    return warps & ~shape->compact_warps;
}

// Of two warps. Each has one half of every vector below.
typedef struct {
    uint32_t of[2];
} DistinctPair;

// Marks the keys that equal the one `by` bytes before them, or a whole number of groups before
// that. The empty statement keeps the compiler from putting off the `or`, and running out of
// registers.
#define MARK_REPEATS(equal, by)                                                                \
    _Pragma("GCC unroll 4") for (unsigned g = 0; g < count; g++) {                             \
        __m256i earlier = _mm256_alignr_epi8(groups[g], g ? groups[g - 1] : first, 16 - (by)); \
        _Pragma("GCC unroll 4") for (unsigned h = g; h < count; h++) {                         \
            __m256i *marks = &repeats[key_bytes == 1 ? h + g : h];                             \
            *marks |= equal(groups[h], earlier);                                               \
            __asm__("" : "+x"(*marks));                                                        \
        }                                                                                      \
    }

// `groups` has each warp's 32 keys, of `key_bytes` each, in 2 * `key_bytes` vectors.
LANES_INLINE DistinctPair count_distinct_keys(const __m256i *groups, unsigned key_bytes) {
    const unsigned count = 2 * key_bytes;
    // The first key stands before itself, and so is marked too.
    __m256i first = _mm256_shuffle_epi8(*groups, _mm256_set1_epi16(key_bytes == 2 ? 0x100 : 0));
    __m256i repeats[4] = {0}, sum = {0};
#define EQUAL_KEYS(a, b) (key_bytes == 2 ? _mm256_cmpeq_epi16(a, b) : _mm256_cmpeq_epi8(a, b))
#define MARK_BY_BOTH(by)                                 \
    if (key_bytes == 1) MARK_REPEATS(EQUAL_KEYS, (by)-1) \
    MARK_REPEATS(EQUAL_KEYS, by)
    // clang-format off
    MARK_BY_BOTH(2) MARK_BY_BOTH(4) MARK_BY_BOTH(6) MARK_BY_BOTH(8)
    MARK_BY_BOTH(10) MARK_BY_BOTH(12) MARK_BY_BOTH(14) MARK_BY_BOTH(16)
        // clang-format on
        if (key_bytes == 1) repeats[1] |= repeats[2]; // they were apart to shorten the chain
    for (unsigned g = 0; g < count; g++) sum = _mm256_sub_epi8(sum, repeats[g]);
    sum = _mm256_sad_epu8(sum, (__m256i){0});
    sum += _mm256_unpackhi_epi64(sum, sum);
    return (DistinctPair){{WARP_LANES + 1 - (uint32_t)sum[0] / key_bytes,
                           WARP_LANES + 1 - (uint32_t)sum[2] / key_bytes}};
}

// How many values the offsets of two warps have, shifted right. They must fit in `key_bytes`.
LANES_INLINE DistinctPair count_distinct_offsets(const int32_t *const offsets[2], int32_t origin,
                                                 unsigned shift, unsigned key_bytes) {
    __m256i packed[2][2], groups[4];
    for (unsigned i = 0; i < 2; i++) {
        for (unsigned j = 0; j < 2; j++)
            packed[i][j] = _mm256_packus_epi32(eight_keys(offsets[i], 2 * j, origin, shift),
                                               eight_keys(offsets[i], 2 * j + 1, origin, shift));
        if (key_bytes == 1) packed[i][0] = _mm256_packus_epi16(packed[i][0], packed[i][1]);
    }
    for (unsigned j = 0; j < key_bytes; j++) {
        groups[2 * j] = _mm256_permute2x128_si256(packed[0][j], packed[1][j], 0x20);
        groups[2 * j + 1] = _mm256_permute2x128_si256(packed[0][j], packed[1][j], 0x31);
    }
    return count_distinct_keys(groups, key_bytes);
}

__attribute__((noinline)) static DistinctPair
count_distinct_halves(const int32_t *const offsets[2], int32_t origin, unsigned shift) {
    return count_distinct_offsets(offsets, origin, shift, 2);
}

// The sectors of a warp whose lanes lie within 32 of them.
LANES_INLINE uint32_t count_near_sectors(const int32_t *offsets, int32_t origin) {
    __m256i sectors = {0};
    for (unsigned i = 0; i < EIGHTS; i++)
        sectors |=
            _mm256_sllv_epi32(_mm256_set1_epi32(1), eight_keys(offsets, i, origin, SECTOR_BITS));
    uint64_t both = or_of_long_words(sectors);
    return (uint32_t)__builtin_popcount((uint32_t)(both | both >> 32));
}

// Counts warps two at a time, if the access spans few enough elements. Returns the rest.
LANES_INLINE uint32_t count_global_warps(GangCounter *counter, uint32_t warps, unsigned bytes) {
    const AccessShape *shape = counter->shape;
    const int32_t phase = counter->phase, origin = ((shape->low + phase) & -SECTOR_BYTES) - phase;
    const unsigned shift = (unsigned)__builtin_ctz(bytes);
    const uint32_t last = shape->span - 1 + (uint32_t)(shape->low - origin);
    const bool small = last >> shift <= UINT8_MAX && last / SECTOR_BYTES < 32;
    uint32_t rest = 0;
    warps = count_compact_warps(counter, warps, bytes);
    if (last / SECTOR_BYTES > UINT16_MAX) return warps;
    for (uint32_t others; warps; warps = others & (others - 1)) {
        others = warps & (warps - 1);
        unsigned pair[] = {first_lane(warps), first_lane(others ? others : warps)};
        const int32_t *offsets[] = {offsets_of_warp(counter, pair[0]),
                                    offsets_of_warp(counter, pair[1])};
        DistinctPair sectors, distinct;
        if (small) {
            sectors = (DistinctPair){
                {count_near_sectors(offsets[0], origin), count_near_sectors(offsets[1], origin)}};
            distinct = count_distinct_offsets(offsets, origin, shift, 1);
        } else {
            distinct = sectors = count_distinct_halves(offsets, origin, SECTOR_BITS);
            bool apart = sectors.of[0] + sectors.of[1] ==
                         (uint32_t)(__builtin_popcount(shape->mask[pair[0]]) +
                                    __builtin_popcount(shape->mask[pair[1]]));
            if (!apart && last >> shift > UINT16_MAX) {
                rest |= 1U << pair[0] | 1U << pair[1];
                continue;
            }
            if (!apart) distinct = count_distinct_halves(offsets, origin, shift);
        }
        for (unsigned i = 0; i < 2; i++) {
            counter->sectors[pair[i]] = sectors.of[i];
            counter->distinct[pair[i]] = distinct.of[i];
        }
    }
    return rest;
}

// Adds these warps to the totals, but for any that may be the worst so far, which it returns.
LANES_INLINE uint32_t add_counted_warps(const GangCounter *counter, uint32_t warps, PtxSpace space,
                                        unsigned bytes) {
    SiteTotals *totals = counter->shape->site->totals[space];
    typedef uint16_t Sums __attribute__((vector_size(16)));
    GangCounts sectors, distinct;
    memcpy(&sectors, counter->sectors, sizeof sectors);
    memcpy(&distinct, counter->distinct, sizeof distinct);
    GangCounts ideal = (distinct * (int32_t)bytes + SECTOR_BYTES - 1) >> SECTOR_BITS;
    GangCounts waste = (sectors - ideal) & (sectors > (int32_t)most_coalesced_sectors(bytes));
    if (space == PTX_SHARED) ideal = (GangCounts){0} + 1, waste = sectors - 1;
    GangCounts wanted = ((GangCounts){1, 2, 4, 8, 16, 32, 64, 128} & (int32_t)warps) != 0;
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
    totals->lanes += gang_mask_lanes(counter->shape->mask & (GangMask)added);
    return warps & ~done;
}

// Returns the warps that are still to be counted.
LANES_INLINE uint32_t count_global_access(AccessShape *shape, uint32_t phase, uint32_t warps,
                                          unsigned bytes) {
    GangCounter counter = {.shape = shape, .phase = (int32_t)phase};
    uint32_t rest = count_global_warps(&counter, warps, bytes);
    return rest | add_counted_warps(&counter, warps & ~rest, PTX_GLOBAL, bytes);
}

// The same for words of shared memory, of which 64 in a row have each bank twice.
LANES_INLINE uint32_t count_shared_words(AccessShape *shape, uint32_t phase, uint32_t warps) {
    GangCounter counter = {.shape = shape};
    if (!shape->compact_warps) find_compact_warps(shape, warps, (int32_t)phase, 4);
    EACH_LANE(warp, shape->compact_warps) {
        uint64_t words = shape->elements[warp];
        counter.sectors[warp] = words & words >> 32 ? 2 : 1;
        counter.distinct[warp] = (uint32_t)__builtin_popcountll(words);
    }
    uint32_t rest = warps & ~shape->compact_warps;
    return rest == warps ? rest
                         : rest | add_counted_warps(&counter, shape->compact_warps, PTX_SHARED, 4);
}

#endif

void PER_ISA(gang_count_access)(Gang *gang, AccessShape *shape, uint32_t phase) {
    const SiteInfo *info = shape->site->info;
    SiteTotals *totals = shape->site->totals[shape->space];
    uint32_t warps = info->counted ? gang_mask_warps(shape->mask) : 0;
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
        warps = count_shared_words(shape, phase, warps);
    if (plain && shape->space == PTX_GLOBAL)
        warps = info->bytes == 4 ? count_global_access(shape, phase, warps, 4)
                                 : count_global_access(shape, phase, warps, info->bytes);
#endif
    EACH_LANE(warp, warps)
    site_count_offsets(gang->worker, shape->site, shape->space, phase,
                       shape->offsets + warp * WARP_LANES, shape->mask[warp], 1);
}
