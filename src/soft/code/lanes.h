// Handlers that do the same to every lane, written so that the compiler makes vector code of them.
//
// Any family may use these. In a file that uses PER_ISA they become AVX-512, AVX2 and portable
// code, and the device picks one at run time.
#pragma once

#include <string.h>

#include "soft/code/op.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// PER_ISA(name) is name_avx512, name_avx2 or name_portable. The build compiles each C file that
// spells it once for each of them, and defines ISA_SUFFIX.
#ifndef ISA_SUFFIX
#define ISA_SUFFIX _portable
#endif
#define ISA_JOIN(name, suffix) name##suffix
#define ISA_EXPAND(name, suffix) ISA_JOIN(name, suffix)
#define PER_ISA(name) ISA_EXPAND(name, ISA_SUFFIX)

#define LANES_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LANES_ALIGNED _Alignas(64)
#define ALL_LANES_DO(lane) for (unsigned lane = 0; lane < WARP_LANES; lane++)

// From a table, because not every instruction set can shift each lane by its own amount.
LANES_INLINE bool lanes_has(Mask mask, unsigned lane) {
#define EIGHT_BITS(n) \
    1U << (n), 2U << (n), 4U << (n), 8U << (n), 16U << (n), 32U << (n), 64U << (n), 128U << (n)
    static const LANES_ALIGNED Mask bits[] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16),
                                              EIGHT_BITS(24)};
#undef EIGHT_BITS
    return mask & bits[lane];
}

// The widest vector of words, at any address.
#if defined(__AVX512F__)
enum { VECTOR_WORDS = 16 };
#elif defined(__AVX2__)
enum { VECTOR_WORDS = 8 };
#else
enum { VECTOR_WORDS = 4 };
#endif
typedef int32_t Words __attribute__((vector_size(4 * VECTOR_WORDS), aligned(1)));

// Copies a multiple of 64 bytes in the widest moves, which memcpy does not promise. A register
// written in narrower pieces than it is next read in stalls the processor.
LANES_INLINE void lanes_copy(void *to, const void *from, unsigned bytes) {
#pragma GCC unroll 16
    for (unsigned i = 0; i < bytes / sizeof(Words); i++)
        ((Words *)to)[i] = ((const Words *)from)[i];
}

// Replaces the lanes of `mask` in one vector. A masked store would take twice as long to be read
// back, and AVX2's takes some processors dozens of cycles.
LANES_INLINE void lanes_blend(Words *target, Words source, unsigned lane_bytes, Mask mask) {
#ifdef __AVX512F__
    __m512i old = (__m512i)*target;
    __asm__("" : "+v"(old)); // or the compiler makes a masked store of it after all
    *target =
        (Words)(lane_bytes == 4 ? _mm512_mask_mov_epi32(old, (__mmask16)mask, (__m512i)source)
                                : _mm512_mask_mov_epi64(old, (__mmask8)mask, (__m512i)source));
#else
    static const int32_t bits[2][8] = {{1, 2, 4, 8, 16, 32, 64, 128}, {1, 1, 2, 2, 4, 4, 8, 8}};
    Words own = *(const Words *)bits[lane_bytes == 8], chosen = (own & (int32_t)mask) == own;
    *target = (source & chosen) | (*target & ~chosen);
#endif
}

// Copies the lanes of `mask`, each of 4 or 8 bytes, to memory that no other core uses.
LANES_INLINE void lanes_write(void *to, const void *from, unsigned lane_bytes, Mask mask) {
    if (LIKELY(mask == ALL_LANES)) {
        lanes_copy(to, from, WARP_LANES * lane_bytes);
        return;
    }
#pragma GCC unroll 16
    for (unsigned i = 0; i < WARP_LANES * lane_bytes / sizeof(Words); i++)
        lanes_blend((Words *)to + i, ((const Words *)from)[i], lane_bytes,
                    mask >> i * sizeof(Words) / lane_bytes);
}

// The mask of the lanes that are negative.
LANES_INLINE Mask lanes_signs(const int32_t lanes[WARP_LANES]) {
    Mask mask = 0;
#if defined(__AVX512F__)
    mask = _mm512_kunpackw(_mm512_movepi32_mask(_mm512_loadu_si512(lanes + 16)),
                           _mm512_movepi32_mask(_mm512_loadu_si512(lanes)));
#elif defined(__AVX2__)
#pragma GCC unroll 4
    for (unsigned at = 0; at < WARP_LANES; at += 8)
        mask |= (Mask)_mm256_movemask_ps(_mm256_loadu_ps((const float *)lanes + at)) << at;
#else
    ALL_LANES_DO(lane) mask |= ((uint32_t)lanes[lane] >> 31) << lane;
#endif
    return mask;
}

// The mask of the lanes for which a condition on `lane` holds.
#define LANES_WHERE(lane, condition)                             \
    __extension__({                                              \
        LANES_ALIGNED int32_t holds_[WARP_LANES];                \
        ALL_LANES_DO(lane) holds_[lane] = -(int32_t)(condition); \
        lanes_signs(holds_);                                     \
    })

// Defines a handler: operand 0 becomes `expression` of `a`, `b` and `c`, which are operands 1 to 3.
// The types are of 32 or 64 bits. It is evaluated for inactive lanes too, so it must be defined for
// any bits. `op` and `lane` are in scope.
#define LANEWISE_MIXED(name, Result, A, B, C, expression)                   \
    static void name(Warp *warp, const Op *op, Mask mask) {                 \
        const A *as = op_lanes(warp, op, 1);                                \
        const B *bs = op_lanes(warp, op, 2);                                \
        const C *cs = op_lanes(warp, op, 3);                                \
        LANES_ALIGNED Result results[WARP_LANES];                           \
        ALL_LANES_DO(lane) {                                                \
            __attribute__((unused)) A a = as[lane];                         \
            __attribute__((unused)) B b = bs[lane];                         \
            __attribute__((unused)) C c = cs[lane];                         \
            results[lane] = (expression);                                   \
        }                                                                   \
        lanes_write(op_result(warp, op, 0), results, sizeof(Result), mask); \
    }
#define LANEWISE(name, Result, Source, expression) \
    LANEWISE_MIXED(name, Result, Source, Source, Source, expression)

// A GPU's single-precision arithmetic gives one NaN only.
LANES_INLINE uint32_t canonical_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? 0x7fffffff : bits;
}
