// Compares lanes with all that their cell holds: which pairs race, and what need be kept.
#include <string.h>
#include <sys/param.h>

#include "base/vec.h"
#include "soft/check/race/races.h"
#include "soft/code/lanes.h"
#include "soft/run/cluster.h"

// Of the traces of other blocks, a cell keeps no more than this.
enum { MOST_FOREIGN_TRACES = 8 };

// ---- Pairs of sites ----

// `reach` is the narrowest scope that holds both threads.
static Clash clash_of_sites(const SiteFacts *a, const SiteFacts *b, MemoryScope reach) {
    if (a->kind == ACCESS_LOAD && b->kind == ACCESS_LOAD) return CLASH_NONE;
    const SiteFacts *load = a->kind == ACCESS_LOAD ? a : b->kind == ACCESS_LOAD ? b : NULL;
    // A loop round a compare-and-swap starts from a plain read, and corrects it if it was stale.
    if (load && !load->async && !load->strength && (a->swaps || b->swaps)) return CLASH_NONE;
    if (!a->strength || !b->strength) return CLASH_RACE;
    if (MIN(a->scope, b->scope) < reach) return CLASH_SCOPE;
    // To PTX, volatile is as good as atomic. But only a flag is meant so, and a flag is tested.
    if (a->tested || b->tested || MIN(a->strength, b->strength) == STRENGTH_ATOMIC)
        return CLASH_NONE;
    if (a->strength == b->strength) return CLASH_LOCKSTEP;
    return load ? CLASH_NONE : CLASH_RACE;
}

static bool is_plain_store(const SiteFacts *site) {
    return site->kind == ACCESS_STORE && !site->strength;
}

// Whether all that would clash with `old` would also clash with `site`, whatever their blocks.
static bool site_stands_for(const SiteFacts *site, const SiteFacts *old) {
    return is_plain_store(site) || (site->manner == old->manner && site->scope == SCOPE_GRID) ||
           (site->kind == ACCESS_STORE && site->strength == STRENGTH_VOLATILE &&
            old->strength == STRENGTH_VOLATILE);
}

// ---- One piece ----

// An earlier trace that has some of the piece's bytes.
typedef struct {
    Trace *trace;
    Earlier earlier;
    Clash clash;
    bool is_own;           // of this block
    uint32_t ordered;      // the bytes in which all its lanes are known to precede the piece's
    Mask lanes, unordered; // for the lane that is being checked
} Meeting;

typedef struct {
    Visit *visit;
    Trace piece;
    const uint8_t *bytes;
    Meeting meetings[MOST_TRACES]; // newest first
    unsigned count;
    bool updates;
} Encounter;

static bool has_same_threads(const Encounter *all, const Meeting *old) {
    const Trace *a = &all->piece, *b = old->trace;
    if (!old->is_own || old->earlier.warp != all->visit->warp || old->earlier.site->async ||
        a->lanes != b->lanes)
        return false;
    if (!(a->lanes & (a->lanes - 1))) return true;
    return a->stamp & b->stamp & STAMP_SPREAD && a->bytes == b->bytes &&
           old->earlier.site->bytes == all->visit->site->bytes;
}

static Meeting meet_trace(const Encounter *all, Trace *trace) {
    const Visit *visit = all->visit;
    const Block *block = visit->order->block;
    Meeting old = {.trace = trace, .earlier = stamp_read(&visit->regions->layout, trace->stamp)};
    old.is_own = old.earlier.block == block->number;
    bool in_cluster = old.earlier.block - visit->order->cluster < cluster_size(block->launch);
    old.clash = clash_of_sites(visit->site, old.earlier.site,
                               old.is_own   ? SCOPE_BLOCK
                               : in_cluster ? SCOPE_CLUSTER
                                            : SCOPE_GRID);
    if (old.clash == CLASH_LOCKSTEP && !(old.is_own && old.earlier.warp == visit->warp))
        old.clash = CLASH_RACE;
    if (!old.is_own && visit->order->facts->orders_its_blocks) old.clash = CLASH_NONE;
    if (has_same_threads(all, &old) || order_covers_warp(visit->order, visit->warp, &old.earlier))
        old.ordered = trace->bytes & all->piece.bytes;
    return old;
}

// ---- One lane ----

typedef struct {
    bool same_value;           // it stores what the bytes hold
    bool repeats;              // and another thread's store of that value is not ordered before it
    bool follows;              // a store is ordered before it
    const SiteFacts *own_read; // its thread has just read the bytes, and no store had come before
} LaneHistory;

static bool lane_stores_same_value(const Encounter *all, unsigned lane, uint32_t own) {
    const Visit *visit = all->visit;
    uint8_t value[CELL_BYTES];
    if (visit->site->kind != ACCESS_STORE || !visit->access->values) return false;
    visit_value(visit, lane, value);
    return memcmp(value, all->bytes + __builtin_ctz(own), visit->site->bytes) == 0;
}

// A thread that has seen a flag but passed no fence may still meet a stale line of L1. What goes
// past L1 cannot, unless a lock is what should have ordered it.
static bool lane_needs_no_fence(const Visit *visit, unsigned lane) {
    return (visit->site->past_l1 || visit->site->library) &&
           !lanes_has(visit->order->warps[visit->warp].unfenced, lane);
}

static uint32_t bytes_of_lanes(const Meeting *old, Mask lanes) {
    return trace_bytes_of(old->trace, old->earlier.site->bytes, lanes);
}

static LaneHistory look_back_from_lane(Encounter *all, unsigned lane, uint32_t own) {
    const Visit *visit = all->visit;
    LaneHistory history = {.same_value = lane_stores_same_value(all, lane, own)};
    for (Meeting *old = all->meetings; old < all->meetings + all->count; old++) {
        const SiteFacts *site = old->earlier.site;
        old->lanes = trace_lanes_at(old->trace, site->bytes, own);
        old->unordered = old->ordered & own || !old->lanes
                             ? 0
                             : order_leaves(visit->order, visit->warp, lane, &old->earlier,
                                            old->lanes, lane_needs_no_fence(visit, lane));
        history.follows |= site->kind == ACCESS_STORE && old->unordered != old->lanes;
        if (site->kind == ACCESS_STORE && old->unordered && !(old->trace->stamp & STAMP_UPDATES))
            history.repeats = history.same_value;
        if (site->kind == ACCESS_LOAD && old->is_own && old->earlier.warp == visit->warp &&
            old->earlier.time == visit->order->now && lanes_has(old->lanes, lane))
            history.own_read = site;
    }
    if (history.follows && history.repeats) history.own_read = NULL;
    return history;
}

static uint32_t bytes_followed(const Encounter *all, uint16_t manner) {
    uint32_t bytes = 0;
    for (const Meeting *old = all->meetings; old < all->meetings + all->count; old++)
        if (old->earlier.site->manner == manner)
            bytes |= bytes_of_lanes(old, old->lanes & ~old->unordered);
    return bytes;
}

// Threads that store one value do no harm, nor does a read that follows any of them.
static bool one_value_excuses(const Encounter *all, const LaneHistory *history, const Meeting *old,
                              uint32_t disputed) {
    const SiteFacts *site = old->earlier.site;
    if (all->visit->site->kind == ACCESS_LOAD)
        return site->kind == ACCESS_STORE && history->follows &&
               !(disputed & ~bytes_followed(all, site->manner));
    if (history->own_read || old->trace->stamp & STAMP_UPDATES) return false;
    return site->kind == ACCESS_STORE ? history->same_value
                                      : site->kind == ACCESS_LOAD && history->repeats;
}

// Whether the other thread, like this one, reads the bytes and then writes them.
static bool both_update(const Encounter *all, const LaneHistory *history, const Meeting *old) {
    const Visit *visit = all->visit;
    if (!history->own_read || visit->site->kind != ACCESS_STORE) return false;
    if (old->earlier.site->kind != ACCESS_LOAD)
        return old->trace->stamp & STAMP_UPDATES || old->earlier.site->kind == ACCESS_ATOMIC;
    return old->is_own && old->earlier.warp == visit->warp && !(all->piece.stamp & STAMP_SPREAD) &&
           lanes_has(all->piece.lanes, first_lane(old->unordered));
}

static void report_meeting(const Encounter *all, const LaneHistory *history, const Meeting *old,
                           unsigned lane, uint32_t own) {
    const Visit *visit = all->visit;
    Race race = {
        .clash = old->clash,
        .lane = lane,
        .other_lane = first_lane(old->unordered),
        .first_byte = __builtin_ctz(own & bytes_of_lanes(old, old->unordered & -old->unordered)),
        .other = old->earlier,
        .loses_update = both_update(all, history, old),
        .lacks_acquire =
            !order_leaves(visit->order, visit->warp, lane, &old->earlier, old->unordered, true)};
    // One mistake has one pair of lines: those of the read and of the write.
    if (race.loses_update && race.other.site == visit->site) race.other.site = history->own_read;
    report_race(visit, &race);
}

// Returns whether the lane has just read what it stores to.
static bool check_lane(Encounter *all, unsigned lane, uint32_t own) {
    LaneHistory history = look_back_from_lane(all, lane, own);
    uint32_t observed = 0; // it follows a test of these bytes, which saw the writes before that
    const SoftPlace *reported = NULL;
    for (Meeting *old = all->meetings; old < all->meetings + all->count; old++) {
        const SiteFacts *site = old->earlier.site;
        uint32_t disputed = own & bytes_of_lanes(old, old->unordered);
        if (site->strength && site->kind != ACCESS_LOAD) disputed &= ~observed;
        if (site->tested) observed |= bytes_of_lanes(old, old->lanes & ~old->unordered);
        if (!disputed || !old->clash || (reported && reported->line == site->place.line) ||
            one_value_excuses(all, &history, old, disputed))
            continue;
        report_meeting(all, &history, old, lane, own);
        reported = &site->place;
    }
    return history.own_read;
}

static void check_lanes(Encounter *all) {
    uint32_t unordered[MOST_TRACES];
    memset(unordered, 0, all->count * sizeof *unordered);
    EACH_TRACE_LANE(lane, own, &all->piece, all->visit->site->bytes) {
        all->updates |= check_lane(all, lane, own);
        for (unsigned i = 0; i < all->count; i++)
            unordered[i] |= all->meetings[i].unordered ? own : 0;
    }
    for (unsigned i = 0; i < all->count; i++)
        all->meetings[i].ordered = all->meetings[i].trace->bytes & all->piece.bytes & ~unordered[i];
}

// ---- What is kept ----

static void remove_superseded(const Encounter *all, Meeting *old) {
    const Visit *visit = all->visit;
    const SiteFacts *site = visit->site, *before = old->earlier.site;
    uint32_t gone = old->ordered;
    bool is_wide = MIN(site->scope, before->scope) == SCOPE_GRID;
    if (site->tested && site->kind == ACCESS_ATOMIC && before->kind == ACCESS_ATOMIC && is_wide &&
        site->swaps <= before->swaps)
        gone = all->piece.bytes; // it has seen them all
    else if (before->tested && before->kind == ACCESS_LOAD && !is_plain_store(site))
        gone = has_same_threads(all, old) && site == before ? gone : 0;
    else if (!site_stands_for(site, before) && !(old->is_own && site->manner == before->manner))
        gone = 0;
    trace_remove(old->trace, before->bytes, gone);
    // Lanes that come again to the same bytes, as in a loop.
    if (site->manner == before->manner && !site->async && old->is_own &&
        old->earlier.warp == visit->warp &&
        !((old->trace->stamp | all->piece.stamp) & STAMP_SPREAD) &&
        !(old->trace->bytes & ~all->piece.bytes) && !(old->trace->stamp & STAMP_UPDATES))
        old->trace->lanes &= ~all->piece.lanes;
}

// The bytes in which any later access that would clash with the piece must clash with a trace.
static uint32_t bytes_with_stand_ins(const Encounter *all) {
    const Visit *visit = all->visit;
    const SiteFacts *site = visit->site;
    if (site->tested || site->kind == ACCESS_STORE || site->async) return 0;
    uint32_t covered = 0;
    for (const Meeting *old = all->meetings; old < all->meetings + all->count; old++) {
        if (old->earlier.site->manner != site->manner) continue;
        if (!old->is_own && site->scope == SCOPE_GRID &&
            regions_block_is_past(visit->regions, old->earlier.block))
            covered |= old->trace->bytes;
        if (!old->is_own || !visit->order->facts->only_barriers ||
            old->earlier.time < visit->order->barrier)
            continue;
        // Of two warps, one is not the later access's.
        for (const Meeting *other = all->meetings; other < old; other++)
            if (other->is_own && other->earlier.site->manner == site->manner &&
                other->earlier.warp != old->earlier.warp &&
                other->earlier.time >= visit->order->barrier)
                covered |= other->trace->bytes & old->trace->bytes;
    }
    return covered;
}

// The oldest trace stays: it is the least likely to be ordered before what comes.
static void make_room(const Visit *visit, Traces *traces) {
    unsigned foreign = 0, kept = 0, victim = 0;
    for (unsigned i = 0; i < traces->count; i++) {
        Trace trace = traces->at[i];
        if (!trace.bytes || !trace.lanes) continue;
        bool is_foreign =
            stamp_read(&visit->regions->layout, trace.stamp).block != visit->order->block->number;
        foreign += is_foreign && trace.bytes & traces->at[traces->count - 1].bytes;
        if (!victim && foreign == 2) victim = kept;
        traces->at[kept++] = trace;
    }
    traces->count = kept;
    if (foreign > MOST_FOREIGN_TRACES || kept > MOST_TRACES) traces->at[victim ?: 1].bytes = 0;
}

static uint64_t quiet_key_of(const Visit *visit) {
    const BlockOrder *order = visit->order;
    return stamp_of(&visit->regions->layout, (uint32_t)(visit->site - order->facts->sites),
                    order->block->number, order->barrier, 0);
}

static void note_list(Visit *visit, Cell *cell, uint32_t changed, uint32_t quiet) {
    TraceList *list = cell_pointer(*cell);
    list->quiet_bytes &= ~changed;
    if (quiet && list->quiet_key != quiet_key_of(visit))
        list->quiet_key = quiet_key_of(visit), list->quiet_bytes = 0;
    list->quiet_bytes |= quiet;
    uint16_t mark = (uint16_t)(visit->order->block->number % UINT16_MAX + 1);
    if (!changed || !visit->page || list->noted == mark || !visit->regions->blocks_are_isolated)
        return;
    list->noted = mark;
    arrput(visit->races->lists, ((CellPlace){visit->page, cell}));
}

static bool list_is_quiet(const Visit *visit, Cell cell, uint32_t bytes) {
    const TraceList *list = cell_pointer(cell);
    return cell & CELL_HAS_LIST && !(bytes & ~list->quiet_bytes) &&
           list->quiet_key == quiet_key_of(visit);
}

static void record_piece(Encounter *all, Traces *traces) {
    const SiteFacts *site = all->visit->site;
    for (unsigned i = 0; i < all->count; i++) remove_superseded(all, &all->meetings[i]);
    Trace added = all->piece;
    if (all->updates && site->kind == ACCESS_STORE) added.stamp |= STAMP_UPDATES;
    // The last lane has seen the others.
    if (site->tested && site->kind == ACCESS_ATOMIC && !(added.stamp & STAMP_SPREAD))
        added.lanes = 0x80000000U >> __builtin_clz(added.lanes);
    traces_add(&all->visit->regions->layout, traces, added, site->strength);
    if (traces->count > MOST_FOREIGN_TRACES) make_room(all->visit, traces);
}

void conflicts_visit(Visit *visit, Cell *cell, Trace piece, const uint8_t *bytes) {
    const StampLayout *layout = &visit->regions->layout;
    if (list_is_quiet(visit, *cell, piece.bytes)) return;
    Traces traces;
    Encounter all;
    all.visit = visit, all.piece = piece, all.bytes = bytes, all.count = 0, all.updates = false;
    cell_unpack(layout, *cell, &traces);
    bool is_open = false, all_settled = true;
    for (Trace *trace = traces.at + traces.count; trace-- > traces.at;) {
        Earlier earlier = stamp_read(layout, trace->stamp);
        bool settled = order_has_settled(visit->order, &earlier);
        if (settled && visit->is_private) trace->bytes = 0;
        if (!(trace->bytes & piece.bytes)) continue;
        const Meeting *old = &all.meetings[all.count];
        all.meetings[all.count++] = meet_trace(&all, trace);
        is_open |= old->clash && (!old->ordered || (!settled && visit->site->kind == ACCESS_STORE));
        all_settled &= settled || !old->clash;
    }
    if (is_open && !visit->records_only) check_lanes(&all);
    if (visit->checks_only) return;
    bool is_needless = !(piece.bytes & ~bytes_with_stand_ins(&all));
    if (!is_needless) record_piece(&all, &traces);
    if (!is_needless || !(*cell & CELL_HAS_LIST)) cell_pack(visit->pool, layout, cell, &traces);
    if (*cell & CELL_HAS_LIST)
        note_list(visit, cell, is_needless ? 0 : piece.bytes,
                  is_needless && all_settled ? piece.bytes : 0);
}

void conflicts_shrink(const CellRegions *regions, CellPool *pool, Cell *cell) {
    if (!(*cell & CELL_HAS_LIST)) return;
    Traces traces;
    const SiteFacts *past[MOST_TRACES];
    cell_unpack(&regions->layout, *cell, &traces);
    for (unsigned i = 0; i < traces.count; i++) {
        Earlier earlier = stamp_read(&regions->layout, traces.at[i].stamp);
        past[i] = regions_block_is_past(regions, earlier.block) ? earlier.site : NULL;
        if (past[i] && !(traces.at[i].stamp & STAMP_SPREAD))
            traces.at[i].lanes &= -traces.at[i].lanes;
    }
    for (unsigned i = 0; i < traces.count; i++)
        for (unsigned other = 0; past[i] && other < traces.count; other++)
            if (other != i && past[other] && site_stands_for(past[i], past[other]))
                trace_remove(&traces.at[other], past[other]->bytes, traces.at[i].bytes);
    cell_pack(pool, &regions->layout, cell, &traces);
}
