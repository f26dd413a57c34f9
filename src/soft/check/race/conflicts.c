// Compares lanes with all that their cell holds, for the pairs that race.
#include <string.h>
#include <sys/param.h>

#include "soft/check/race/encounter.h"
#include "soft/code/lanes.h"
#include "soft/run/cluster.h"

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

// ---- One piece ----

static Meeting meet_trace(const Encounter *all, Trace *trace, Earlier earlier) {
    const Visit *visit = all->visit;
    const Block *block = visit->order->block;
    Meeting old = {.trace = trace, .earlier = earlier};
    old.is_own = old.earlier.block == block->number;
    bool in_cluster = old.earlier.block - visit->order->cluster < cluster_size(block->launch);
    old.clash = clash_of_sites(visit->site, old.earlier.site,
                               old.is_own   ? SCOPE_BLOCK
                               : in_cluster ? SCOPE_CLUSTER
                                            : SCOPE_GRID);
    if (old.clash == CLASH_LOCKSTEP && !(old.is_own && old.earlier.warp == visit->warp))
        old.clash = CLASH_RACE;
    if (!old.is_own && visit->order->facts->orders_its_blocks) old.clash = CLASH_NONE;
    if (meeting_has_same_threads(all, &old) ||
        order_covers_warp(visit->order, visit->warp, &old.earlier))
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
    if (all->visit->site->kind == ACCESS_LOAD && all->has_lost)
        return !(old->trace->stamp & STAMP_UPDATES);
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

void conflicts_visit(Visit *visit, Cell *cell, Trace piece, const uint8_t *bytes) {
    const StampLayout *layout = &visit->regions->layout;
    if (keeping_is_quiet(visit, *cell, piece.bytes)) return;
    Traces traces;
    Encounter all;
    all.visit = visit, all.piece = piece, all.bytes = bytes, all.count = 0, all.updates = false;
    cell_unpack(layout, *cell, &traces);
    all.has_lost = traces.has_lost;
    bool is_open = false, all_settled = true;
    for (Trace *trace = traces.at + traces.count; trace-- > traces.at;) {
        Earlier earlier = stamp_read(layout, trace->stamp);
        bool settled = order_has_settled(visit->order, &earlier);
        if (settled && visit->is_private) trace->bytes = 0;
        if (!(trace->bytes & piece.bytes)) continue;
        const Meeting *old = &all.meetings[all.count];
        all.meetings[all.count++] = meet_trace(&all, trace, earlier);
        is_open |= old->clash && (!old->ordered || (!settled && visit->site->kind == ACCESS_STORE));
        all_settled &= settled || !old->clash;
    }
    if (is_open && !visit->records_only) check_lanes(&all);
    if (visit->checks_only) return;
    keeping_record(&all, cell, &traces, all_settled);
}
