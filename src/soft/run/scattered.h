// Moving one warp's lanes between any offsets in memory and `data`, which has each lane's bytes,
// one lane after another.
#pragma once

#include "soft/code/lanes.h"

// Each lane's bytes move in one piece, so another core sees all of them or none.
LANES_INLINE void gather_warp(uint8_t *data, const int32_t *offsets, const uint8_t *host,
                              unsigned bytes) {
    typedef int32_t FourWords __attribute__((vector_size(16), aligned(1)));
#define WORD_AT(lane) (*(const int32_t *)(host + offsets[lane]))
#pragma GCC unroll 8
    for (unsigned lane = 0; bytes == 4 && lane < WARP_LANES;
         lane += 4) // faster than a gather instruction
        *(FourWords *)(data + 4 * lane) =
            (FourWords){WORD_AT(lane), WORD_AT(lane + 1), WORD_AT(lane + 2), WORD_AT(lane + 3)};
#undef WORD_AT
#pragma GCC unroll 8
    for (unsigned lane = 0; bytes != 4 && lane < WARP_LANES; lane++)
        memcpy(data + lane * bytes, host + offsets[lane], bytes);
}

LANES_INLINE void scatter_warp(const uint8_t *data, const int32_t *offsets, uint8_t *host,
                               Mask mask, unsigned bytes) {
    if (mask == ALL_LANES) {
#pragma GCC unroll 8
        ALL_LANES_DO(lane) memcpy(host + offsets[lane], data + lane * bytes, bytes);
    } else {
        EACH_LANE(lane, mask) memcpy(host + offsets[lane], data + lane * bytes, bytes);
    }
}
