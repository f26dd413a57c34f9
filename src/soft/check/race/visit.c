// Takes a warp's lanes to their cells, and does the usual cases there with one stamp.
#include <string.h>

#include "soft/check/race/races.h"
#include "soft/code/lanes.h"
#include "soft/run/halves.h"
#include "soft/run/state.h"

// What an access does to the one stamp that it meets, where that is sure to be no race.
typedef enum { STEP_LOOK_CLOSER, STEP_REPLACE, STEP_UPDATE, STEP_KEEP } StampStep;

// The steps for one earlier instruction: if the bytes were another thread's, or the same one's.
typedef struct {
    Stamp earlier; // with no thread
    uint8_t steps[2];
} KnownSteps;

static bool is_direct_plain_store(const SiteFacts *site) {
    return site_is_plain_store(site) && !site->async;
}

static StampStep step_for_other_thread(const Visit *visit, const Earlier *earlier) {
    const SiteFacts *site = visit->site;
    bool alike = site->manner == earlier->site->manner;
    if (order_has_settled(visit->order, earlier) &&
        (visit->is_private || is_direct_plain_store(site) || (alike && !site->tested)))
        return STEP_REPLACE;
    bool get_along = alike && (site->kind == ACCESS_LOAD ||
                               (site->strength == STRENGTH_ATOMIC && site->scope == SCOPE_GRID));
    if (get_along && site->tested)
        return site->kind == ACCESS_ATOMIC ? STEP_REPLACE : STEP_LOOK_CLOSER;
    return get_along && regions_block_is_past(visit->regions, earlier->block) ? STEP_KEEP
                                                                              : STEP_LOOK_CLOSER;
}

static StampStep step_for_same_thread(const Visit *visit, const Earlier *earlier,
                                      bool had_updated) {
    const SiteFacts *site = visit->site, *before = earlier->site;
    bool is_recent = earlier->time == (Tick)(visit->stamp >> visit->regions->layout.time_shift);
    if (before->async || site->async) return STEP_LOOK_CLOSER;
    if (is_direct_plain_store(site))
        return is_recent && (had_updated || before->kind == ACCESS_LOAD) ? STEP_UPDATE
                                                                         : STEP_REPLACE;
    if (site->kind == ACCESS_LOAD && is_direct_plain_store(before) && is_recent) return STEP_KEEP;
    return site->manner == before->manner && site->kind != ACCESS_STORE ? STEP_REPLACE
                                                                        : STEP_LOOK_CLOSER;
}

static void work_out_steps(const Visit *visit, Stamp old, KnownSteps *known) {
    Earlier earlier = stamp_read(&visit->regions->layout, old);
    StampStep other = step_for_other_thread(visit, &earlier), same = other;
    if (other == STEP_LOOK_CLOSER && earlier.block == visit->order->block->number)
        same = step_for_same_thread(visit, &earlier, old & STAMP_UPDATES);
    *known = (KnownSteps){old & ~(Stamp)STAMP_THREAD, {other, same}};
}

LANES_INLINE StampStep step_for(const Visit *visit, KnownSteps *known, Stamp old,
                                bool same_thread) {
    if (!old) return STEP_REPLACE;
    if ((old & ~(Stamp)STAMP_THREAD) != known->earlier) work_out_steps(visit, old, known);
    return known->steps[same_thread];
}

LANES_INLINE bool take_step(StampStep step, Stamp *place, Stamp stamp) {
    if (step == STEP_REPLACE) *place = stamp;
    if (step == STEP_UPDATE) *place = stamp | STAMP_UPDATES;
    return step != STEP_LOOK_CLOSER;
}

// `stamp` is spread over the whole cell.
LANES_INLINE bool visit_whole_cell(const Visit *visit, KnownSteps *known, Cell *cell, Stamp stamp) {
    Stamp old = *cell;
    if (old & (CELL_HAS_WORDS | CELL_HAS_LIST)) return false;
    bool same_threads = old && !((old ^ stamp) & (STAMP_THREAD | STAMP_SPREAD)) &&
                        stamp_site(&visit->regions->layout, old)->bytes == visit->site->bytes;
    return take_step(step_for(visit, known, old, same_threads), cell, stamp);
}

// One lane's element of a word or more, from the word `first`.
LANES_INLINE bool visit_words(const Visit *visit, KnownSteps *known, Stamp *first, Stamp stamp,
                              unsigned count) {
    for (unsigned i = 1; i < count; i++)
        if (first[i] != *first) return false;
    if (!take_step(step_for(visit, known, *first, !((*first ^ stamp) & STAMP_THREAD)), first,
                   stamp))
        return false;
    for (unsigned i = 1; i < count; i++) first[i] = *first;
    return true;
}

// Several lanes at the same bytes, which may need no record.
static bool cell_stands_for_group(const Visit *visit, KnownSteps *known, Cell cell,
                                  uint32_t bytes) {
    if (!cell || cell & CELL_HAS_LIST) return false;
    if (!(cell & CELL_HAS_WORDS)) return step_for(visit, known, cell, false) == STEP_KEEP;
    const Stamp *words = cell_pointer(cell);
    EACH_LANE(byte, bytes & (0x11111111 | -bytes)) {
        if (step_for(visit, known, words[byte / CELL_WORD_BYTES], false) != STEP_KEEP) return false;
    }
    return true;
}

// ---- Values ----

static bool lanes_store_one_value(const Visit *visit, unsigned lane, unsigned other) {
    uint8_t values[2][CELL_BYTES];
    if (!visit->access->values) return false;
    visit_value(visit, lane, values[0]);
    visit_value(visit, other, values[1]);
    return memcmp(values[0], values[1], visit->site->bytes) == 0;
}

// Whether threads store one value is told from memory. So a store takes effect here, with its
// record.
LANES_INLINE void store_ahead(const Visit *visit, unsigned lane, uint64_t offset) {
    const ObservedAccess *access = visit->access;
    if (visit->site->kind != ACCESS_STORE || !access->values) return;
    if (access->bytes == CELL_WORD_BYTES && access->element_bytes == CELL_WORD_BYTES)
        memcpy(visit->host + offset, (const uint32_t *)*access->values + lane, CELL_WORD_BYTES);
    else
        visit_value(visit, lane, visit->host + offset);
}

// ---- Lanes ----

static void turn_to_page(Visit *visit, CellPage *page) {
    if (visit->is_contended && visit->page) page_unlock(visit->page);
    if (visit->is_contended && page) page_lock(page);
    visit->page = page;
}

LANES_INLINE Cell *cell_at(Visit *visit, uint64_t offset) {
    if (!visit->region) return &visit->cells[offset / CELL_BYTES];
    CellPage *page = region_page(visit->region, visit->pool, offset / CELL_PAGE_BYTES);
    if (page != visit->page) turn_to_page(visit, page);
    return &page->cells[offset / CELL_BYTES % PAGE_CELLS];
}

// The lanes of `rest` that follow its first within one cell, all at one place or at rising ones.
static Trace next_piece(const Visit *visit, Mask rest, uint64_t low, const uint32_t *offsets) {
    unsigned first = first_lane(rest), size = visit->site->bytes;
    uint64_t start = low + offsets[first], last = start;
    Trace piece = {visit->stamp, bytes_from(start % CELL_BYTES, size), 1U << first};
    EACH_LANE(lane, rest & (rest - 1)) {
        uint64_t at = low + offsets[lane];
        if (at > last && at / CELL_BYTES == start / CELL_BYTES &&
            (piece.stamp & STAMP_SPREAD || piece.lanes == 1U << first))
            piece.stamp |= STAMP_SPREAD, piece.bytes |= bytes_from(at % CELL_BYTES, size);
        else if (at != start || piece.stamp & STAMP_SPREAD ||
                 (visit->site->kind == ACCESS_STORE && !lanes_store_one_value(visit, first, lane)))
            break;
        piece.lanes |= 1U << lane;
        last = at;
    }
    return piece;
}

// Returns the lanes that it has done.
static Mask visit_piece(Visit *visit, KnownSteps *known, Cell *cell, Mask rest, uint64_t low,
                        const uint32_t *offsets) {
    Trace piece = next_piece(visit, rest, low, offsets);
    bool is_group = !(piece.stamp & STAMP_SPREAD) && !is_one_lane(piece.lanes);
    uint64_t start = (low + offsets[first_lane(rest)]) & -(uint64_t)CELL_BYTES;
    if (!is_group || visit->checks_only || !cell_stands_for_group(visit, known, *cell, piece.bytes))
        conflicts_visit(visit, cell, piece, visit->host + start);
    EACH_LANE(lane, visit->site->kind == ACCESS_STORE ? piece.lanes : 0)
    store_ahead(visit, lane, low + offsets[lane]);
    return piece.lanes;
}

// The lanes from `lane` on that fill its cell in order, or 0.
LANES_INLINE Mask lanes_filling_cell(const Visit *visit, Mask rest, unsigned lane, uint64_t at,
                                     const uint32_t *offsets) {
    unsigned size = visit->site->bytes, count = CELL_BYTES >> __builtin_ctz(size);
    if (at % CELL_BYTES || lane + count > WARP_LANES || bytes_from(lane, count) & ~rest ||
        offsets[lane + count - 1] - offsets[lane] != CELL_BYTES - size)
        return 0;
    bool known = visit->access && visit->access->in_halves && lane % HALF_WARP + count <= HALF_WARP;
    for (unsigned i = 1; !known && i + 1 < count; i++)
        if (offsets[lane + i] - offsets[lane] != i * size) return 0;
    return bytes_from(lane, count);
}

static void store_cell_ahead(const Visit *visit, Mask lanes, uint64_t at) {
    const ObservedAccess *access = visit->access;
    unsigned size = visit->site->bytes;
    if (visit->site->kind != ACCESS_STORE || !access->values) return;
    if (access->element_bytes == size && size >= CELL_WORD_BYTES)
        memcpy(visit->host + at, (const uint8_t *)*access->values + first_lane(lanes) * size,
               CELL_BYTES);
    else
        EACH_LANE(lane, lanes) visit_value(visit, lane, visit->host + at), at += size;
}

// Whether the next lane is at the same place, which a list takes better than words do.
LANES_INLINE bool starts_group(Mask rest, const uint32_t *offsets) {
    Mask later = rest & (rest - 1);
    return later && offsets[first_lane(later)] == offsets[first_lane(rest)];
}

// The usual lanes in a block's own shared memory: of a word each, in cells that have that form.
// Returns those that it has done, which are the first so many.
static Mask visit_private_words(const Visit *visit, KnownSteps *known, Mask mask, uint64_t low,
                                const uint32_t *offsets) {
    const ObservedAccess *access = visit->access;
    const Cell *cells = visit->cells;
    const Stamp stamp = visit->stamp;
    // The tick is a stamp's highest part. Only a copy outlasts a barrier.
    const Stamp unsettled = visit->order->facts->has_copies
                                ? 1
                                : (Stamp)visit->order->barrier << visit->regions->layout.time_shift;
    const uint32_t *values =
        visit->site->kind == ACCESS_STORE && access->values ? *access->values : NULL;
    uint8_t *host = visit->host;
    Mask rest = mask;
    for (; rest; rest &= rest - 1) {
        unsigned lane = first_lane(rest);
        uint64_t at = low + offsets[lane];
        if (!(cells[at / CELL_BYTES] & CELL_HAS_WORDS)) break;
        Stamp *word =
            (Stamp *)cell_pointer(cells[at / CELL_BYTES]) + at % CELL_BYTES / CELL_WORD_BYTES;
        if (*word < unsettled)
            *word = stamp | lane;
        else if (!visit_words(visit, known, word, stamp | lane, 1))
            break;
        if (values) memcpy(host + at, values + lane, CELL_WORD_BYTES);
    }
    return mask & ~rest;
}

static bool has_private_words(const Visit *visit) {
    const ObservedAccess *access = visit->access;
    return visit->is_private && !visit->checks_only && visit->site->bytes == CELL_WORD_BYTES &&
           (!access || !access->values || access->element_bytes == CELL_WORD_BYTES);
}

void visit_lanes(Visit *visit, Mask mask, uint64_t low, const uint32_t offsets[WARP_LANES]) {
    KnownSteps known = {0};
    unsigned words = visit->checks_only ? 0 : visit->site->bytes / CELL_WORD_BYTES;
    bool private_words = has_private_words(visit);
    low -= visit->start;
    for (Mask done; mask; mask &= ~done) {
        if (private_words && !(mask &= ~visit_private_words(visit, &known, mask, low, offsets)))
            break;
        unsigned lane = first_lane(mask);
        uint64_t at = low + offsets[lane];
        Cell *cell = cell_at(visit, at);
        done = visit->checks_only ? 0 : lanes_filling_cell(visit, mask, lane, at, offsets);
        if (done && visit_whole_cell(visit, &known, cell, visit->stamp | STAMP_SPREAD | lane)) {
            store_cell_ahead(visit, done, at);
            continue;
        }
        Stamp *stamps = NULL;
        if (words && !starts_group(mask, offsets) && (*cell & CELL_HAS_WORDS || !done))
            stamps = *cell & CELL_HAS_WORDS
                         ? cell_pointer(*cell)
                         : cell_words(visit->pool, &visit->regions->layout, cell);
        if (stamps && visit_words(visit, &known, stamps + at % CELL_BYTES / CELL_WORD_BYTES,
                                  visit->stamp | lane, words)) {
            store_ahead(visit, lane, at);
            done = 1U << lane;
        } else {
            done = visit_piece(visit, &known, cell, mask, low, offsets);
        }
    }
    turn_to_page(visit, NULL);
}
