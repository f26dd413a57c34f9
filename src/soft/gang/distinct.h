// How many different offsets each warp of a gang has. For AVX2 and later.
#pragma once

#include "soft/gang/gang.h"

// Eight lanes' distances from `origin`, shifted right.
LANES_INLINE __m256i eight_keys(const int32_t *offsets, int32_t origin, unsigned shift) {
    __m256i lanes = _mm256_load_si256((const __m256i *)offsets);
    return _mm256_srlv_epi32(_mm256_sub_epi32(lanes, _mm256_set1_epi32(origin)),
                             _mm256_set1_epi32((int)shift));
}

// Turns 16 lanes of each warp, as 16-bit keys, so that each half of a vector has one lane of all.
LANES_INLINE void turn_keys(__m256i turned[GANG_WARPS], const int32_t *offsets, int32_t origin,
                            unsigned shift) {
    __m256i rows[GANG_WARPS], pairs[GANG_WARPS], fours[GANG_WARPS];
    for (unsigned i = 0; i < GANG_WARPS; i++)
        rows[i] = _mm256_packus_epi32(eight_keys(offsets + i * WARP_LANES, origin, shift),
                                      eight_keys(offsets + i * WARP_LANES + 8, origin, shift));
    for (unsigned i = 0; i < GANG_WARPS; i += 2) {
        pairs[i] = _mm256_unpacklo_epi16(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi16(rows[i], rows[i + 1]);
    }
    for (unsigned i = 0; i < GANG_WARPS / 2; i++) {
        unsigned from = i / 2 * 4 + i % 2;
        fours[2 * i] = _mm256_unpacklo_epi32(pairs[from], pairs[from + 2]);
        fours[2 * i + 1] = _mm256_unpackhi_epi32(pairs[from], pairs[from + 2]);
    }
    for (unsigned i = 0; i < GANG_WARPS / 2; i++) {
        turned[2 * i] = _mm256_unpacklo_epi64(fours[i], fours[i + 4]);
        turned[2 * i + 1] = _mm256_unpackhi_epi64(fours[i], fours[i + 4]);
    }
}

LANES_INLINE __m256i equal_keys(__m256i a, __m256i b, unsigned key_bytes) {
    return key_bytes == 2 ? _mm256_cmpeq_epi16(a, b) : _mm256_cmpeq_epi8(a, b);
}

// Moves a vector's quarters up by some, and round.
LANES_INLINE __m256i rotate_quarters(__m256i keys, unsigned by) {
    return by == 0   ? keys
           : by == 1 ? _mm256_permute4x64_epi64(keys, 0x93)
           : by == 2 ? _mm256_permute4x64_epi64(keys, 0x4e)
                     : _mm256_permute4x64_epi64(keys, 0x39);
}

// Each warp's number of different keys, which must fit in 1 or 2 bytes. Every lane is compared with
// all before it, for all warps at once.
LANES_INLINE GangCounts count_distinct_keys(const int32_t offsets[GANG_LANES], int32_t origin,
                                            unsigned shift, unsigned key_bytes) {
    __m256i turned[2 * GANG_WARPS], earlier[WARP_LANES], repeats = {0};
    turn_keys(turned, offsets, origin, shift);
    turn_keys(turned + GANG_WARPS, offsets + WARP_LANES / 2, origin, shift);
    const unsigned lanes = 4 / key_bytes; // in a vector
#pragma GCC unroll 16
    for (unsigned at = 0; at < WARP_LANES; at += lanes) {
        __m256i keys = key_bytes == 2 ? turned[at / 2]
                                      : _mm256_packus_epi16(turned[at / 2], turned[at / 2 + 1]);
        __m256i marks[2] = {0};
        earlier[at] = keys;
#pragma GCC unroll 4
        for (unsigned i = 1; i < lanes; i++) {
            earlier[at + i] = rotate_quarters(keys, i * key_bytes);
            marks[i % 2] |= equal_keys(keys, earlier[at + i], key_bytes) &
                            ((__m256i){0, 1, 2, 3} >= i * key_bytes);
        }
#pragma GCC unroll 32
        for (unsigned i = 0; i < at; i++) {
            marks[i % 2] |= equal_keys(keys, earlier[i], key_bytes);
            if (i % 4 >= 2)
                __asm__("" : "+x"(marks[i % 2])); // or the compiler runs out of registers
        }
        repeats = _mm256_sub_epi8(repeats, marks[0] | marks[1]);
    }
    __m128i sums =
        _mm_add_epi8(_mm256_castsi256_si128(repeats), _mm256_extracti128_si256(repeats, 1));
    sums = key_bytes == 2 ? _mm_packus_epi16(_mm_srli_epi16(sums, 8), sums)
                          : _mm_add_epi8(sums, _mm_unpackhi_epi64(sums, sums));
    return WARP_LANES - (GangCounts)_mm256_cvtepu8_epi32(sums);
}

// For each warp, a bit for each of its keys, which must be below 32.
LANES_INLINE GangMask sets_of_small_keys(const int32_t offsets[GANG_LANES], int32_t origin,
                                         unsigned shift) {
    __m256i sets[GANG_WARPS] = {0};
#pragma GCC unroll 32
    for (unsigned at = 0; at < GANG_LANES; at += 8)
        sets[at / WARP_LANES] |=
            _mm256_sllv_epi32(_mm256_set1_epi32(1), eight_keys(offsets + at, origin, shift));
    for (unsigned i = 0; i < 4; i++)
        sets[i] = _mm256_unpacklo_epi32(sets[2 * i], sets[2 * i + 1]) |
                  _mm256_unpackhi_epi32(sets[2 * i], sets[2 * i + 1]);
    for (unsigned i = 0; i < 2; i++)
        sets[i] = _mm256_unpacklo_epi64(sets[2 * i], sets[2 * i + 1]) |
                  _mm256_unpackhi_epi64(sets[2 * i], sets[2 * i + 1]);
    return (GangMask)(_mm256_permute2x128_si256(sets[0], sets[1], 0x20) |
                      _mm256_permute2x128_si256(sets[0], sets[1], 0x31));
}

// A bit for each of one warp's keys, or 0 if one is not below 64.
LANES_INLINE uint64_t set_of_keys(const int32_t offsets[WARP_LANES], int32_t origin,
                                  unsigned shift) {
    __m256i one = _mm256_set1_epi32(1), low = {0}, high = {0}, all = {0};
    for (unsigned at = 0; at < WARP_LANES; at += 8) {
        __m256i keys = eight_keys(offsets + at, origin, shift);
        low |= _mm256_sllv_epi32(one, keys);
        high |= _mm256_sllv_epi32(one, keys ^ _mm256_set1_epi32(32));
        all |= keys;
    }
    if (!_mm256_testz_si256(all, _mm256_set1_epi32(~63))) return 0;
    __m256i sets = _mm256_unpacklo_epi32(low, high) | _mm256_unpackhi_epi32(low, high);
    __m128i half = _mm256_castsi256_si128(sets) | _mm256_extracti128_si256(sets, 1);
    return (uint64_t)_mm_cvtsi128_si64(half | _mm_unpackhi_epi64(half, half));
}

// How many bits each byte has.
LANES_INLINE __m256i count_bits_of_bytes(__m256i bytes) {
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i nibble = _mm256_set1_epi8(15);
    return _mm256_add_epi8(_mm256_shuffle_epi8(counts, bytes & nibble),
                           _mm256_shuffle_epi8(counts, _mm256_srli_epi16(bytes, 4) & nibble));
}

LANES_INLINE GangCounts count_bits_of_warps(GangMask masks) {
    return (GangCounts)((GangMask)count_bits_of_bytes((__m256i)masks) * 0x01010101 >> 24);
}

// The same for a long word of each warp, in two vectors.
LANES_INLINE GangCounts count_bits_of_sets(__m256i first, __m256i second) {
    __m256i sums = _mm256_sad_epu8(count_bits_of_bytes(first), (__m256i){0}) |
                   _mm256_sad_epu8(count_bits_of_bytes(second), (__m256i){0}) << 32;
    return (GangCounts)_mm256_permutevar8x32_epi32(sums, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}
