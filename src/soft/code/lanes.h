// Handlers that do the same to every lane, written so that the compiler makes vector code of them.
//
// Any family may use these. In a file that uses PER_ISA they become AVX-512, AVX2 and portable
// code, and the device picks one at run time.
#pragma once

#include <string.h>

#include "soft/code/sweep.h"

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

typedef float Floats __attribute__((vector_size(sizeof(Words)), aligned(1)));

// Copies a multiple of 64 bytes in the widest moves, which memcpy does not promise. A register
// written in narrower pieces than it is next read in stalls the processor.
LANES_INLINE void lanes_copy(void *to, const void *from, unsigned bytes) {
#pragma GCC unroll 16
    for (unsigned i = 0; i < bytes / sizeof(Words); i++)
        ((Words *)to)[i] = ((const Words *)from)[i];
}

#if defined(__AVX2__) && !defined(__AVX512F__)
// Each word's sign says whether `mask` has its lane, in a vector that starts at lane `first`.
LANES_INLINE __m256i lanes_chosen(Mask mask, unsigned first, unsigned lane_bytes) {
    Words places =
        lane_bytes == 8 ? (Words){0, 0, 1, 1, 2, 2, 3, 3} : (Words){0, 1, 2, 3, 4, 5, 6, 7};
    return _mm256_sllv_epi32(_mm256_set1_epi32((int)mask), (__m256i)(31 - (int)first - places));
}
#endif

// Replaces the lanes of `mask` in one vector, which starts at lane `first`. A masked store would
// take twice as long to be read back, and AVX2's takes some processors dozens of cycles.
LANES_INLINE void lanes_blend(Words *target, Words source, unsigned lane_bytes, Mask mask,
                              unsigned first) {
#if defined(__AVX512F__)
    mask >>= first;
    __m512i old = (__m512i)*target;
    __asm__("" : "+v"(old)); // or the compiler makes a masked store of it after all
    *target =
        (Words)(lane_bytes == 4 ? _mm512_mask_mov_epi32(old, (__mmask16)mask, (__m512i)source)
                                : _mm512_mask_mov_epi64(old, (__mmask8)mask, (__m512i)source));
#elif defined(__AVX2__)
    *target = (Words)_mm256_blendv_ps((__m256)*target, (__m256)source,
                                      (__m256)lanes_chosen(mask, first, lane_bytes));
#else
    Words own = lane_bytes == 8 ? (Words){1, 1, 2, 2} : (Words){1, 2, 4, 8};
    Words chosen = (own & (int32_t)(mask >> first)) == own;
    *target = (source & chosen) | (*target & ~chosen);
#endif
}

// Copies the lanes of `mask`, each of 4 or 8 bytes, to memory that no other core uses.
LANES_INLINE void lanes_merge(void *to, const void *from, unsigned lane_bytes, Mask mask) {
#pragma GCC unroll 16
    for (unsigned i = 0; i < WARP_LANES * lane_bytes / sizeof(Words); i++)
        lanes_blend((Words *)to + i, ((const Words *)from)[i], lane_bytes, mask,
                    i * sizeof(Words) / lane_bytes);
}

// The same, where the mask is likely to have all lanes.
LANES_INLINE void lanes_write(void *to, const void *from, unsigned lane_bytes, Mask mask) {
    if (LIKELY(mask == ALL_LANES))
        lanes_copy(to, from, WARP_LANES * lane_bytes);
    else
        lanes_merge(to, from, lane_bytes, mask);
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

// Defines the sweep of a handler. `statement` runs for each `warp`, with its rows at `result`,
// `as`, `bs` and `cs`.
#define SWEEP_BY_WARPS(handler, A, B, C, statement)                                          \
    static void handler##_sweep(__attribute__((unused)) const Op *op, const SweepSpan *span, \
                                const LaneRows *to, const LaneRows *a_rows,                  \
                                const LaneRows *b_rows, const LaneRows *c_rows) {            \
        const LaneRows rows[] = {*to, *a_rows, *b_rows, *c_rows};                            \
        __attribute__((unused)) const Mask *masks = span->masks;                             \
        size_t warp = span->first, end = span->end;                                          \
        do {                                                                                 \
            void *result = rows[0].lanes + warp * rows[0].stride;                            \
            __attribute__((unused)) const A *as =                                            \
                (const A *)(rows[1].lanes + warp * rows[1].stride);                          \
            __attribute__((unused)) const B *bs =                                            \
                (const B *)(rows[2].lanes + warp * rows[2].stride);                          \
            __attribute__((unused)) const C *cs =                                            \
                (const C *)(rows[3].lanes + warp * rows[3].stride);                          \
            statement;                                                                       \
        } while (++warp < end);                                                              \
    }                                                                                        \
    HANDLER_NOTES handler##_note = {handler, handler##_sweep, ALGEBRA_NONE};

#define LANES_COMPUTE(Result, A, B, C, expression) \
    LANES_ALIGNED Result results[WARP_LANES];      \
    ALL_LANES_DO(lane) {                           \
        __attribute__((unused)) A a = as[lane];    \
        __attribute__((unused)) B b = bs[lane];    \
        __attribute__((unused)) C c = cs[lane];    \
        results[lane] = (expression);              \
    }

// In a sweep's statement.
#define SWEEP_RESULTS()                                             \
    if (masks)                                                      \
        lanes_merge(result, results, sizeof *results, masks[warp]); \
    else                                                            \
        lanes_copy(result, results, sizeof results)

// The sweep of a handler that computes `expression` as LANEWISE_MIXED would.
#define SWEEP(handler, Result, A, B, C, expression) \
    SWEEP_BY_WARPS(handler, A, B, C, LANES_COMPUTE(Result, A, B, C, expression) SWEEP_RESULTS())

// Defines a handler and its sweep: operand 0 becomes `expression` of `a`, `b` and `c`, which are
// operands 1 to 3. The types are of 32 or 64 bits. It is evaluated for inactive lanes too, so it
// must be defined for any bits. `op` is in scope, and `lane` for an op with no sources.
#define LANEWISE_MIXED(name, Result, A, B, C, expression)                   \
    static void name(Warp *warp, const Op *op, Mask mask) {                 \
        const A *as = op_lanes(warp, op, 1);                                \
        const B *bs = op_lanes(warp, op, 2);                                \
        const C *cs = op_lanes(warp, op, 3);                                \
        LANES_COMPUTE(Result, A, B, C, expression)                          \
        lanes_write(op_result(warp, op, 0), results, sizeof(Result), mask); \
    }                                                                       \
    SWEEP(name, Result, A, B, C, expression)
// A copy, which as LANEWISE would become a memcpy in narrow pieces.
#define SWEEP_COPY(handler, Type)                                                     \
    SWEEP_BY_WARPS(handler, Type, Type, Type, LANES_ALIGNED Type results[WARP_LANES]; \
                   lanes_copy(results, as, sizeof results); SWEEP_RESULTS())
#define LANEWISE(name, Result, Source, expression) \
    LANEWISE_MIXED(name, Result, Source, Source, Source, expression)

// A GPU's single-precision arithmetic gives one NaN only.
LANES_INLINE uint32_t canonical_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? 0x7fffffff : bits;
}
