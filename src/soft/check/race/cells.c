// The forms of a cell, and the memory behind them.
#include "soft/check/race/cells.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/run/state.h"

enum { STAMP_BITS = 62, FEWEST_TIME_BITS = 10 };
enum { FIRST_CHUNK_BYTES = 8 << 10, LARGEST_CHUNK_BYTES = 1 << 20 };

static unsigned bits_to_count(uint64_t count) {
    return count > 1 ? 64 - (unsigned)__builtin_clzll(count - 1) : 0;
}

StampLayout stamp_layout(const CodeFacts *facts, size_t site_count, uint64_t block_count) {
    unsigned block_shift = STAMP_SITE_SHIFT + bits_to_count(site_count + 1);
    unsigned time_shift =
        MIN(block_shift + bits_to_count(block_count), STAMP_BITS - FEWEST_TIME_BITS);
    return (StampLayout){facts->sites, block_shift, time_shift,
                         UINT64_C(1) << (time_shift - block_shift),
                         UINT64_C(1) << MIN(STAMP_BITS - time_shift, 31)};
}

// ---- Memory. Size class 0 holds words, and class N a list of 2^N traces ----

static void *take_from_chunk(CellPool *pool, size_t bytes) {
    if ((size_t)(pool->end - pool->next) < bytes) {
        size_t size = MAX(bytes, MIN(FIRST_CHUNK_BYTES + pool->bytes / 4, LARGEST_CHUNK_BYTES));
        pool->next = xmalloc(size);
        pool->end = pool->next + size;
        pool->bytes += size;
        arrput(pool->chunks, pool->next);
    }
    return (pool->next += bytes) - bytes;
}

void *cell_pool_take(CellPool *pool, size_t bytes) {
    return memset(take_from_chunk(pool, bytes), 0, bytes);
}

void cell_pool_free(CellPool *pool) {
    arreach(chunk, pool->chunks) free(*chunk);
    arrfree(pool->chunks);
}

static void *take_of_class(CellPool *pool, unsigned size_class) {
    void **spare = pool->spare[size_class];
    if (spare) return pool->spare[size_class] = *spare, spare;
    return take_from_chunk(pool, size_class ? sizeof(TraceList) + (sizeof(Trace) << size_class)
                                            : CELL_WORDS * sizeof(Stamp));
}

void cell_clear(CellPool *pool, Cell *cell) {
    if (*cell & (CELL_HAS_WORDS | CELL_HAS_LIST)) {
        void **block = cell_pointer(*cell);
        unsigned size_class = *cell & CELL_HAS_LIST ? ((TraceList *)block)->size_class : 0;
        *block = pool->spare[size_class];
        pool->spare[size_class] = block;
    }
    *cell = 0;
}

// ---- Traces ----

Mask trace_lanes_at(const Trace *trace, unsigned element_bytes, uint32_t bytes) {
    if (!(trace->bytes & bytes)) return 0;
    if (!(trace->stamp & STAMP_SPREAD)) return trace->lanes;
    Mask lanes = 0;
    EACH_TRACE_LANE(lane, own, trace, element_bytes) lanes |= (Mask)((own & bytes) != 0) << lane;
    return lanes;
}

uint32_t trace_bytes_of(const Trace *trace, unsigned element_bytes, Mask lanes) {
    if (!(trace->lanes & lanes)) return 0;
    if (!(trace->stamp & STAMP_SPREAD)) return trace->bytes;
    uint32_t bytes = 0;
    EACH_TRACE_LANE(lane, own, trace, element_bytes) bytes |= lanes >> lane & 1 ? own : 0;
    return bytes;
}

void trace_remove(Trace *trace, unsigned element_bytes, uint32_t bytes) {
    if (!(trace->stamp & STAMP_SPREAD) || !(trace->bytes & ~bytes))
        return (void)(trace->bytes &= ~bytes);
    Trace before = *trace;
    EACH_TRACE_LANE(lane, own, &before, element_bytes) {
        if (!(own & ~bytes)) trace->bytes &= ~own, trace->lanes &= ~(1U << lane);
    }
}

static bool can_be_spread(const Trace *trace, unsigned element_bytes) {
    return trace->stamp & STAMP_SPREAD ||
           (is_one_lane(trace->lanes) &&
            trace->bytes ==
                bytes_from(__builtin_ctz(trace->bytes) & -element_bytes, element_bytes));
}

static bool all_are_above(uint32_t bits, uint32_t others) { return (bits & -bits) > others; }

static bool join_traces(Trace *into, const Trace *added, unsigned element_bytes) {
    bool any_spread = (into->stamp | added->stamp) & STAMP_SPREAD;
    bool alike =
        into->lanes == added->lanes && into->bytes == added->bytes && into->stamp == added->stamp;
    bool continues = all_are_above(added->lanes, into->lanes) &&
                     all_are_above(added->bytes, into->bytes) &&
                     can_be_spread(into, element_bytes) && can_be_spread(added, element_bytes);
    if (!alike && !continues &&
        (any_spread || (into->lanes != added->lanes && into->bytes != added->bytes)))
        return false;
    into->stamp |= continues ? STAMP_SPREAD : 0;
    into->bytes |= added->bytes;
    into->lanes |= added->lanes;
    return true;
}

void traces_add(const StampLayout *layout, Traces *traces, Trace added, bool in_order) {
    for (unsigned i = traces->count; i--;) {
        Trace *old = &traces->at[i];
        if (!((old->stamp ^ added.stamp) & ~(Stamp)STAMP_SPREAD) && old->bytes && old->lanes &&
            join_traces(old, &added, stamp_site(layout, added.stamp)->bytes))
            return;
        if (in_order) break;
    }
    traces->at[traces->count++] = added;
}

// ---- Forms ----

static Trace trace_of_stamp(const StampLayout *layout, Stamp stamp, uint32_t bytes) {
    unsigned lanes = stamp & STAMP_SPREAD ? CELL_BYTES / stamp_site(layout, stamp)->bytes : 1;
    return (Trace){stamp & ~(Stamp)STAMP_LANE, bytes, bytes_from(stamp & STAMP_LANE, lanes)};
}

void cell_unpack(const StampLayout *layout, Cell cell, Traces *traces) {
    traces->has_lost = cell & CELL_HAS_LIST && ((const TraceList *)cell_pointer(cell))->has_lost;
    traces->count = 0;
    if (cell & CELL_HAS_LIST) {
        const TraceList *list = cell_pointer(cell);
        memcpy(traces->at, list->traces, (traces->count = list->count) * sizeof(Trace));
    } else if (cell & CELL_HAS_WORDS) {
        const Stamp *words = cell_pointer(cell);
        for (unsigned first = 0, end; first < CELL_WORDS; first = end) {
            for (end = first + 1; end < CELL_WORDS && words[end] == words[first];) end++;
            uint32_t bytes = bytes_from(first * CELL_WORD_BYTES, (end - first) * CELL_WORD_BYTES);
            if (words[first])
                traces_add(layout, traces, trace_of_stamp(layout, words[first], bytes), true);
        }
    } else if (cell) {
        traces->at[traces->count++] = trace_of_stamp(layout, cell, UINT32_MAX);
    }
}

static bool fits_in_words(const StampLayout *layout, const Trace *trace) {
    uint32_t firsts = trace->bytes & 0x11111111;
    return firsts * 0xf == trace->bytes &&
           (trace->stamp & STAMP_SPREAD ? stamp_site(layout, trace->stamp)->bytes >= CELL_WORD_BYTES
                                        : is_one_lane(trace->lanes));
}

static void write_words(const StampLayout *layout, Stamp *words, const Trace *trace) {
    EACH_TRACE_LANE(lane, own, trace, stamp_site(layout, trace->stamp)->bytes) {
        EACH_LANE(byte, own & 0x11111111)
        words[byte / CELL_WORD_BYTES] = (trace->stamp & ~(Stamp)STAMP_SPREAD) | lane;
    }
}

static Stamp *make_words(CellPool *pool, Cell *cell) {
    cell_clear(pool, cell);
    Stamp *words = memset(take_of_class(pool, 0), 0, CELL_WORDS * sizeof *words);
    *cell = (uintptr_t)words | CELL_HAS_WORDS;
    return words;
}

Stamp *cell_words(CellPool *pool, const StampLayout *layout, Cell *cell) {
    if (*cell & CELL_HAS_WORDS) return cell_pointer(*cell);
    if (*cell & CELL_HAS_LIST) return NULL;
    Stamp stamp = *cell;
    if (!stamp) return make_words(pool, cell);
    unsigned bytes = stamp & STAMP_SPREAD ? stamp_site(layout, stamp)->bytes : CELL_BYTES;
    if (bytes < CELL_WORD_BYTES) return NULL;
    Stamp *words = make_words(pool, cell);
    for (unsigned i = 0; i < CELL_WORDS; i++)
        words[i] = (stamp & ~(Stamp)STAMP_SPREAD) + (i * CELL_WORD_BYTES >> __builtin_ctz(bytes));
    return words;
}

static bool fits_in_stamp(const Trace *trace) {
    Mask from_first = trace->lanes >> first_lane(trace->lanes);
    return trace->bytes == UINT32_MAX &&
           (trace->stamp & STAMP_SPREAD ? !(from_first & (from_first + 1)) : from_first == 1);
}

static void make_list(CellPool *pool, Cell *cell, const Traces *traces) {
    TraceList *old = *cell & CELL_HAS_LIST ? cell_pointer(*cell) : NULL, *list = old;
    unsigned size_class = MAX(bits_to_count(traces->count), 1);
    if (!old || old->size_class < size_class || old->size_class > size_class + 1) {
        list = take_of_class(pool, size_class);
        *list = old ? *old : (TraceList){0};
        list->size_class = (uint8_t)size_class;
        cell_clear(pool, cell);
        *cell = (uintptr_t)list | CELL_HAS_LIST;
    }
    list->count = (uint8_t)traces->count;
    list->has_lost = traces->has_lost;
    memcpy(list->traces, traces->at, traces->count * sizeof(Trace));
}

void cell_pack(CellPool *pool, const StampLayout *layout, Cell *cell, Traces *traces) {
    unsigned count = 0;
    uint32_t taken = 0;
    bool as_words = !traces->has_lost;
    for (const Trace *trace = traces->at; trace < traces->at + traces->count; trace++) {
        if (!trace->bytes || !trace->lanes) continue;
        as_words = as_words && !(taken & trace->bytes) && fits_in_words(layout, trace);
        taken |= trace->bytes;
        traces->at[count++] = *trace;
    }
    traces->count = count;
    if (!count || (count == 1 && !traces->has_lost && fits_in_stamp(traces->at))) {
        cell_clear(pool, cell);
        if (count) *cell = traces->at->stamp | first_lane(traces->at->lanes);
    } else if (as_words) {
        Stamp *words = make_words(pool, cell);
        for (unsigned i = 0; i < count; i++) write_words(layout, words, &traces->at[i]);
    } else {
        make_list(pool, cell, traces);
    }
}
