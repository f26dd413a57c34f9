// A gang: up to eight neighbouring warps of a block, which run in lockstep as one wide warp.
//
// Its lanes split and meet by the rule that a warp's do, so each warp passes through the same runs
// with the same lanes as it would alone, and is counted alike. What it gains is one dispatch for
// all, and values that are kept as a base and a pattern, on which most index arithmetic is one
// scalar operation. At a run that must go warp by warp it disbands, and may form again later.
#pragma once

#include "soft/gang/patterns.h"
#include "soft/run/state.h"

typedef int32_t GangCounts __attribute__((vector_size(4 * GANG_WARPS), aligned(4 * GANG_WARPS)));

// For the even warps, or the odd ones.
typedef int64_t GangTotals __attribute__((vector_size(4 * GANG_WARPS), aligned(4 * GANG_WARPS)));

// A register or constant. It has rows, a pattern, or both. With neither it is `indexed`: 64 bits
// that are `base` + `scale` * a word, and the words are at home or in the register that they came
// from.
typedef union {
    _Alignas(CACHE_LINE) GangMask mask; // of a predicate
    struct {
        union {
            LaneRows rows; // at home, in the spare row, or in the memory that it was loaded from
            struct {
                const void *no_rows;
                uint8_t *words; // a frame apart
            };
        };
        const LanePattern *pattern;
        uint64_t base;
        uint8_t *home;  // in the first warp's frame
        uint8_t *spare; // one row, for when all warps are alike
        uint64_t width; // all its bits
        int32_t scale;
        bool words_signed;
    };
} GangValue;

typedef struct {
    GangMask mask;
    const Run *run;
} GangPath;

struct Gang {
    // The running lanes, after a guard, and the warps from the first to the last that have any.
    GangMask mask;
    union {
        SweepSpan span; // with no masks
        struct {
            const Mask *no_masks;
            uint32_t first, end;
        };
    };
    SweepSpan masked_span;
    GangMask path;    // before the guard
    RegisterSet kept; // that other lanes still need, so that a write must leave those lanes alone
    size_t frame_bytes;
    OpRecall *recalls;
    struct Site *sites;
    Tally *tallies;
    Block *block;
    Worker *worker;
    Warp *warps;
    uint32_t warp_count;
    bool at_start;    // of the kernel: its next turn begins by setting what follows
    bool formed;      // else its warps' own state holds, and nothing else here
    uint32_t unended; // a bit for each warp that the block still counts as live
    // As in Warp and WarpState.
    GangMask live, due;
    GangCounts patience, fewest_lanes;
    GangTotals instructions[2];
    uint64_t all_instructions, most_instructions; // of its warps, once all have ended
    GangMask everyone;
    const Run *entry;
    GangPath *ready; // the earliest last
    GangPath *at_barrier;
    uint32_t ready_count, barrier_count;
    struct AccessShape *measured; // GANG_MEASURED_SHAPES of them
    void *storage;
    GangValue values[];
};

static inline GangValue *gang_value(Gang *gang, const GangOp *op, unsigned index) {
    return &gang->values[op->values[index]];
}

static inline bool value_is_wide(const GangValue *value) { return value->width >> 32; }
static inline bool value_is_uniform(const GangValue *value) {
    return value->pattern == &uniform_pattern;
}
static inline bool value_is_indexed(const GangValue *value) {
    return !value->pattern && !value->rows.lanes;
}

static inline void value_set_pattern(GangValue *value, const LanePattern *pattern, uint64_t base) {
    value->rows.lanes = NULL;
    value->pattern = pattern;
    value->base = base & value->width;
}

static inline void value_set_rows(GangValue *value, uint8_t *lanes, size_t stride) {
    value->rows = (LaneRows){lanes, stride};
    value->pattern = NULL;
}

// ---- Masks ----

LANES_INLINE bool gang_mask_is_empty(GangMask mask) {
#ifdef __AVX2__
    return _mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    Mask any = 0;
    for (unsigned warp = 0; warp < GANG_WARPS; warp++) any |= mask[warp];
    return !any;
#endif
}

// A bit for each warp that has any lanes.
LANES_INLINE uint32_t gang_mask_warps(GangMask mask) {
#ifdef __AVX2__
    return (uint32_t)_mm256_movemask_ps((__m256)(mask == 0)) ^ 0xff;
#else
    uint32_t warps = 0;
    for (unsigned warp = 0; warp < GANG_WARPS; warp++) warps |= (uint32_t)(mask[warp] != 0) << warp;
    return warps;
#endif
}

LANES_INLINE uint32_t gang_mask_lanes(GangMask mask) {
    typedef uint64_t MaskPairs __attribute__((vector_size(sizeof mask)));
    MaskPairs pairs = (MaskPairs)mask;
    return (uint32_t)(__builtin_popcountll(pairs[0]) + __builtin_popcountll(pairs[1]) +
                      __builtin_popcountll(pairs[2]) + __builtin_popcountll(pairs[3]));
}

// The mask is not empty. Returns gang_mask_warps of it.
LANES_INLINE uint32_t gang_use_mask(Gang *gang, GangMask mask) {
    uint32_t warps = gang_mask_warps(mask);
    gang->mask = mask;
    gang->first = gang->masked_span.first = (uint32_t)__builtin_ctz(warps);
    gang->end = gang->masked_span.end = 32 - (uint32_t)__builtin_clz(warps);
    return warps;
}

// Sets lanes aside, with any that are ready at the same run.
LANES_INLINE void gang_add_path(Gang *gang, const Run *run, GangMask mask) {
    GangPath *paths = gang->ready;
    size_t at = gang->ready_count;
    while (at && paths[at - 1].run < run) at--;
    if (at && paths[at - 1].run == run) {
        paths[at - 1].mask |= mask;
        return;
    }
    for (; at < gang->ready_count; at++) { // member by member: a struct is copied in narrow pieces
        GangMask moved_mask = paths[at].mask;
        const Run *moved_run = paths[at].run;
        paths[at].mask = mask;
        paths[at].run = run;
        mask = moved_mask;
        run = moved_run;
    }
    paths[at].mask = mask;
    paths[at].run = run;
    gang->ready_count++;
}

// ---- forming.c ----

// For the warps from `first` on. Not yet formed.
Gang *gang_new(Worker *worker, Block *block, uint32_t first);
void gang_free(Gang *gang);
// Forms it at the kernel's start. Unless it was formed, its warps must have begun.
void gang_begin(Gang *gang);
// Forms it from where its warps are, if they can all go on in lockstep.
bool gang_form_again(Gang *gang);
// Hands everything back to the warps.
void gang_disband(Gang *gang);

// ---- shapes.c ----

// Adds what the worker's gangs have counted to its sites, and frees its store.
void gangs_end_worker(Worker *worker);
