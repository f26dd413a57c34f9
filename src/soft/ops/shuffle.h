// shfl. Its operands: value, predicate; source, lane, clamp and segment mask, members.
#pragma once

#include "soft/code/lanes.h"

// In `detail`.
typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } ShuffleMode;

// The lane that each reads from. Returns those for which that is the lane that they named.
LANES_INLINE Mask find_shuffle_sources(int32_t from[WARP_LANES], const int32_t *bs,
                                       const int32_t *cs, ShuffleMode mode) {
    LANES_ALIGNED int32_t inside[WARP_LANES];
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        int32_t b = bs[lane] & 31, segment = cs[lane] >> 8 & 31, first = lane & segment;
        int32_t bound = first | (cs[lane] & 31 & ~segment);
        int32_t source = mode == SHUFFLE_UP          ? lane - b
                         : mode == SHUFFLE_DOWN      ? lane + b
                         : mode == SHUFFLE_BUTTERFLY ? lane ^ b
                                                     : first | (b & ~segment);
        inside[lane] = -(mode == SHUFFLE_UP ? source >= bound : source <= bound);
        from[lane] = inside[lane] ? source : lane;
    }
    return lanes_signs(inside);
}

LANES_INLINE void permute_lanes(uint32_t *to, const uint32_t *from, const int32_t *lanes) {
#if defined(__AVX512F__)
    __m512i low = _mm512_loadu_si512(from), high = _mm512_loadu_si512(from + 16);
    for (unsigned at = 0; at < WARP_LANES; at += 16)
        _mm512_store_si512(to + at,
                           _mm512_permutex2var_epi32(low, _mm512_load_si512(lanes + at), high));
#elif defined(__AVX2__)
    for (unsigned at = 0; at < WARP_LANES; at += 8) {
        __m256i chosen = _mm256_load_si256((const __m256i *)(lanes + at));
        __m256 parts[4], odd = (__m256)_mm256_slli_epi32(chosen, 28);
        for (unsigned i = 0; i < 4; i++)
            parts[i] =
                _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)from + 8 * i), chosen);
        _mm256_store_ps((float *)to + at,
                        _mm256_blendv_ps(_mm256_blendv_ps(parts[0], parts[1], odd),
                                         _mm256_blendv_ps(parts[2], parts[3], odd),
                                         (__m256)_mm256_slli_epi32(chosen, 27)));
    }
#else
    ALL_LANES_DO(lane) to[lane] = from[lanes[lane]];
#endif
}
