// Operations on the widest vectors that C's operators do not give, or give slowly.
#pragma once

#include "soft/code/lanes.h"

// `chosen` in the lanes of `mask`, for a vector that starts at lane `first`.
LANES_INLINE Words words_choose(Words others, Words chosen, Mask mask, unsigned first) {
#ifdef __AVX512F__
    return (Words)_mm512_mask_mov_epi32((__m512i)others, (__mmask16)(mask >> first),
                                        (__m512i)chosen);
#else
    lanes_blend(&others, chosen, 4, mask, first);
    return others;
#endif
}

LANES_INLINE Words words_least(Words a, Words b) {
#if defined(__AVX512F__)
    return (Words)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (Words)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (a < b));
#endif
}

LANES_INLINE Words words_greatest(Words a, Words b) {
#if defined(__AVX512F__)
    return (Words)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (Words)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (a > b));
#endif
}

LANES_INLINE int32_t words_least_of(Words words) {
#if defined(__AVX512F__)
    return _mm512_reduce_min_epi32((__m512i)words);
#else
#ifdef __AVX2__
    words = words_least(words, (Words)_mm256_permute4x64_epi64((__m256i)words, 0x4e));
    words = words_least(words, (Words)_mm256_shuffle_epi32((__m256i)words, 0x4e));
#else
    words = words_least(words, (Words){words[2], words[3]});
#endif
    return words[0] < words[1] ? words[0] : words[1];
#endif
}

LANES_INLINE bool words_are_zero(Words words) {
#if defined(__AVX512F__)
    return !_mm512_test_epi32_mask((__m512i)words, (__m512i)words);
#elif defined(__AVX2__)
    return _mm256_testz_si256((__m256i)words, (__m256i)words);
#else
    return !(words[0] | words[1] | words[2] | words[3]);
#endif
}

LANES_INLINE Floats floats_fuse(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#else
    for (unsigned i = 0; i < VECTOR_WORDS; i++) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
#endif
}
