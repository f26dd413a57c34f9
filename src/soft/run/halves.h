// Moving half a warp's lanes, of 4 or 8 bytes each, to or from where they lie side by side.
#pragma once

#include "soft/code/lanes.h"

enum { HALF_WARP = 16 };

// Both touch only the lanes of `mask`, in memory and in `lanes`.
LANES_INLINE void load_half(uint8_t *lanes, const uint8_t *memory, unsigned bytes, uint16_t mask) {
#ifdef __AVX2__
#pragma GCC unroll 4
    for (unsigned at = 0; at < HALF_WARP * bytes; at += sizeof(Words)) {
#ifdef __AVX512F__
        Mask own = mask >> at / bytes;
        __m512i loaded = bytes == 4 ? _mm512_maskz_loadu_epi32((__mmask16)own, memory + at)
                                    : _mm512_maskz_loadu_epi64((__mmask8)own, memory + at);
#else
        __m256i loaded = _mm256_maskload_epi32((const int *)(memory + at),
                                               lanes_chosen(mask, at / bytes, bytes));
#endif
        lanes_blend((Words *)(lanes + at), (Words)loaded, bytes, mask, at / bytes);
    }
#else
    EACH_LANE(lane, mask) memcpy(lanes + lane * bytes, memory + lane * bytes, bytes);
#endif
}

LANES_INLINE void store_half(const uint8_t *lanes, uint8_t *memory, unsigned bytes, uint16_t mask) {
#ifdef __AVX512F__
    if (bytes == 4) {
        _mm512_mask_storeu_epi32(memory, mask, _mm512_loadu_si512(lanes));
        return;
    }
    for (unsigned at = 0; at < HALF_WARP; at += 8)
        _mm512_mask_storeu_epi64(memory + 8 * at, (__mmask8)(mask >> at),
                                 _mm512_loadu_si512(lanes + 8 * at));
#else
    EACH_LANE(lane, mask) memcpy(memory + lane * bytes, lanes + lane * bytes, bytes);
#endif
}
