// What is remembered of the accesses to a sector of 32 bytes, in a cell of 8.
//
// A cell is empty, or has one of three forms, the smallest that will do:
// - a stamp, if one instruction of one warp has covered the sector, its lanes in order;
// - a pointer to eight stamps, if each word has had at most one access;
// - a pointer to a list of traces.
#pragma once

#include "soft/check/race/order.h"

enum { CELL_BYTES = 32, CELL_WORDS = 8, CELL_WORD_BYTES = 4, MOST_TRACES = 96 };

// One thread's access. From the lowest bit: the thread, two flags, the site plus 1, the block and
// the block's tick. The launch decides the widths of the last three.
typedef uint64_t Stamp;
enum {
    STAMP_LANE = WARP_LANES - 1,
    STAMP_THREAD = (1 << 10) - 1,
    STAMP_SPREAD = 1 << 10,  // each further element is the next lane's
    STAMP_UPDATES = 1 << 11, // a store whose thread had just read those bytes
    STAMP_SITE_SHIFT = 12,
};

typedef struct {
    const SiteFacts *sites;
    unsigned block_shift, time_shift;
    uint64_t blocks, ticks; // that fit
} StampLayout;

StampLayout stamp_layout(const CodeFacts *facts, size_t site_count, uint64_t block_count);

static inline Stamp stamp_of(const StampLayout *layout, uint32_t site, uint64_t block, Tick time,
                             unsigned warp) {
    return (Stamp)time << layout->time_shift | block << layout->block_shift |
           (Stamp)(site + 1) << STAMP_SITE_SHIFT | warp * WARP_LANES;
}

static inline const SiteFacts *stamp_site(const StampLayout *layout, Stamp stamp) {
    return &layout
                ->sites[((stamp & ((UINT64_C(1) << layout->block_shift) - 1)) >> STAMP_SITE_SHIFT) -
                        1];
}

static inline Earlier stamp_read(const StampLayout *layout, Stamp stamp) {
    return (Earlier){stamp_site(layout, stamp), stamp >> layout->block_shift & (layout->blocks - 1),
                     (Tick)(stamp >> layout->time_shift), (stamp & STAMP_THREAD) / WARP_LANES};
}

// Lanes of one warp in a sector; the stamp is lane 0's. With STAMP_SPREAD, the Nth of the lanes has
// the Nth element of `bytes`. Without, each has them all.
typedef struct {
    Stamp stamp;
    uint32_t bytes;
    Mask lanes;
} Trace;

typedef struct {
    Trace at[MOST_TRACES + 1]; // oldest first
    unsigned count;
    bool has_lost; // for lack of room, a running block's store or test, which may excuse its reads
} Traces;

typedef struct {
    uint8_t count, size_class : 7, has_lost : 1;
    uint16_t noted; // tells the block that last listed it, to shrink it at its end
    // In these bytes, accesses of one manner by one block before its next barrier need no look.
    uint32_t quiet_bytes;
    uint64_t quiet_key;
    Trace traces[];
} TraceList;

typedef uint64_t Cell;
#define CELL_HAS_WORDS (UINT64_C(1) << 63)
#define CELL_HAS_LIST (UINT64_C(1) << 62)

static inline void *cell_pointer(Cell cell) {
    return (void *)(uintptr_t)(cell & ~(CELL_HAS_WORDS | CELL_HAS_LIST));
}

static inline bool is_one_lane(Mask lanes) { return !(lanes & (lanes - 1)); }

static inline uint32_t bytes_from(unsigned first, unsigned count) {
    return (uint32_t)((UINT64_C(1) << count) - 1) << first;
}

// Where one core's cells get their memory, which all lasts until cell_pool_free. What any core of
// the launch has taken may be given back to it. It starts zeroed.
enum { CELL_SIZE_CLASSES = 8 };
typedef struct {
    void **chunks; // a vector
    uint8_t *next, *end;
    void *spare[CELL_SIZE_CLASSES];
    uint64_t bytes; // of the chunks
} CellPool;

// Zeroed, and never given back.
void *cell_pool_take(CellPool *pool, size_t bytes);
void cell_pool_free(CellPool *pool);

void cell_clear(CellPool *pool, Cell *cell);
// The eight stamps of a cell, which this gives that form if it can; else NULL.
Stamp *cell_words(CellPool *pool, const StampLayout *layout, Cell *cell);
void cell_unpack(const StampLayout *layout, Cell cell, Traces *traces);
// Leaves out the traces that have no bytes or lanes. A list that stays one keeps its header.
void cell_pack(CellPool *pool, const StampLayout *layout, Cell *cell, Traces *traces);

// Joins it to an earlier one, if it can. With `in_order`, only to the last.
void traces_add(const StampLayout *layout, Traces *traces, Trace added, bool in_order);
// The lanes that have any of the bytes.
Mask trace_lanes_at(const Trace *trace, unsigned element_bytes, uint32_t bytes);
uint32_t trace_bytes_of(const Trace *trace, unsigned element_bytes, Mask lanes);
// Of a spread trace, only whole elements go.
void trace_remove(Trace *trace, unsigned element_bytes, uint32_t bytes);

// Runs the statement that follows for each lane of a trace, with `own` at its bytes.
#define EACH_TRACE_LANE(lane, own, trace, element_bytes)                                           \
    for (uint32_t lane##_lanes = (trace)->lanes, lane##_bytes = (trace)->bytes, lane = 0, own = 0; \
         lane##_lanes && (lane = __builtin_ctz(lane##_lanes),                                      \
                         own = (trace)->stamp & STAMP_SPREAD                                       \
                                   ? bytes_from(__builtin_ctz(lane##_bytes), element_bytes)        \
                                   : lane##_bytes,                                                 \
                         1);                                                                       \
         lane##_lanes &= lane##_lanes - 1,                                                         \
                  lane##_bytes &= (trace)->stamp & STAMP_SPREAD ? ~own : ~0U)
