// What a cell keeps: as few traces as still let a later access that races meet one.
#include <sys/param.h>

#include "base/vec.h"
#include "soft/check/race/encounter.h"

// Of the traces of other blocks, a cell keeps no more than this.
enum { MOST_FOREIGN_TRACES = 8 };

// Whether all that would clash with `old` would also clash with `site`, whatever their blocks.
static bool site_stands_for(const SiteFacts *site, const SiteFacts *old) {
    return site_is_plain_store(site) ||
           (site->manner == old->manner && site->scope == SCOPE_GRID) ||
           (site->kind == ACCESS_STORE && site->strength == STRENGTH_VOLATILE &&
            old->strength == STRENGTH_VOLATILE);
}

static void remove_superseded(const Encounter *all, Meeting *old) {
    const Visit *visit = all->visit;
    const SiteFacts *site = visit->site, *before = old->earlier.site;
    uint32_t gone = old->ordered;
    bool is_wide = MIN(site->scope, before->scope) == SCOPE_GRID;
    if (site->tested && site->kind == ACCESS_ATOMIC && before->kind == ACCESS_ATOMIC && is_wide &&
        site->swaps <= before->swaps)
        gone = all->piece.bytes; // it has seen them all
    else if (before->tested && before->kind == ACCESS_LOAD && !site_is_plain_store(site))
        gone = meeting_has_same_threads(all, old) && site == before ? gone : 0;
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
    if (foreign <= MOST_FOREIGN_TRACES && kept <= MOST_TRACES) return;
    Trace *dropped = &traces->at[victim ?: 1];
    Earlier lost = stamp_read(&visit->regions->layout, dropped->stamp);
    traces->has_lost |= (lost.site->kind == ACCESS_STORE || lost.site->tested) &&
                        !regions_block_has_ended(visit->regions, lost.block);
    dropped->bytes = 0;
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

bool keeping_is_quiet(const Visit *visit, Cell cell, uint32_t bytes) {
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

void keeping_record(Encounter *all, Cell *cell, Traces *traces, bool all_settled) {
    Visit *visit = all->visit;
    const StampLayout *layout = &visit->regions->layout;
    uint32_t bytes = all->piece.bytes;
    bool is_needless = !(bytes & ~bytes_with_stand_ins(all));
    if (!is_needless) record_piece(all, traces);
    if (!is_needless || !(*cell & CELL_HAS_LIST)) cell_pack(visit->pool, layout, cell, traces);
    if (*cell & CELL_HAS_LIST)
        note_list(visit, cell, is_needless ? 0 : bytes, is_needless && all_settled ? bytes : 0);
}

void keeping_shrink(const CellRegions *regions, CellPool *pool, Cell *cell) {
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
