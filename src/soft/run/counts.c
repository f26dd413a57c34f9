// From sites and tallies to the counts of each source line.
//
// Everything here is a sum or a maximum under a total order, so the result does not depend on which
// worker ran which block.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/run/block_sample.h"
#include "soft/run/site.h"

// ---- Sites ----

// Orders the accesses that waste alike, mostly without a look at every lane.
static uint64_t access_tiebreak(const void *addresses, Mask mask) {
    const uint32_t *lanes = addresses;
    uint32_t stretch = lanes[WARP_LANES - 1 - __builtin_clz(mask)] - lanes[first_lane(mask)];
    return (uint64_t)mask << 32 | ~stretch;
}

static bool is_worse_access(uint32_t waste, const Access *access, uint32_t rival_waste,
                            const Access *rival) {
    if (waste != rival_waste) return waste > rival_waste;
    uint64_t own = access_tiebreak(access->addresses, access->mask);
    uint64_t other = access_tiebreak(rival->addresses, rival->mask);
    if (own != other) return own > other;
    if (access->bytes != rival->bytes) return access->bytes < rival->bytes;
    return memcmp(access->addresses, rival->addresses, sizeof access->addresses) < 0;
}

// Addresses count from the sector of the lowest, since a site does not know which sector that was.
static void offer_worst_access(SiteTotals *totals, uint32_t waste, uint32_t start,
                               const int32_t offsets[WARP_LANES], Mask mask, unsigned bytes) {
    int32_t first = offsets[first_lane(mask)], lowest = first;
    ALL_LANES_DO(lane) {
        int32_t offset = first + ((offsets[lane] - first) & -(int32_t)lanes_has(mask, lane));
        lowest = offset < lowest ? offset : lowest;
    }
    int32_t origin = lowest - (int32_t)((start + (uint32_t)lowest) % SECTOR_BYTES);
    Access access = {.mask = mask, .bytes = (uint8_t)bytes};
    ALL_LANES_DO(lane)
    access.addresses[lane] = (uint32_t)(offsets[lane] - origin) & -(uint32_t)lanes_has(mask, lane);
    if (!is_worse_access(waste, &access, totals->worst_waste, &totals->worst)) return;
    totals->worst_waste = waste;
    totals->worst = access;
}

static void add_access(Worker *worker, Site *site, PtxSpace space, uint32_t start,
                       const int32_t offsets[WARP_LANES], Mask mask, uint64_t times) {
    AccessCost cost = worker->grid->code->isa->cost(site->info, space, start, offsets, mask);
    if (!site->totals[space]) site->totals[space] = xcalloc(1, sizeof(SiteTotals));
    SiteTotals *totals = site->totals[space];
    totals->requests += times;
    totals->passes += times * cost.passes;
    totals->ideal += times * cost.ideal;
    totals->distinct += times * cost.distinct;
    totals->lanes += times * lane_count(mask);
    uint32_t waste = cost.passes - cost.ideal;
    if (space == PTX_GLOBAL && cost.passes <= most_coalesced_sectors(site->info->counted_bytes))
        return;
    totals->scattered += times * waste;
    if (!waste || waste < totals->worst_waste || site->info->kind == ACCESS_ATOMIC) return;
    if (waste > totals->worst_waste ||
        access_tiebreak(offsets, mask) >=
            access_tiebreak(totals->worst.addresses, totals->worst.mask))
        offer_worst_access(totals, waste, start, offsets, mask, site->info->counted_bytes);
}

void site_count_offsets(Worker *worker, Site *site, PtxSpace space, uint32_t first,
                        const int32_t offsets[WARP_LANES], Mask mask, uint64_t times) {
    for (unsigned i = 0; i < site->info->counted; i++)
        add_access(worker, site, space, first + (uint32_t)site->info->counted_at[i], offsets, mask,
                   times);
}

void site_flush(Worker *worker, Site *site) {
    EACH_LANE(phase, site->phases) {
        for (Site *member = site; worker->grid->launch->counting;
             member = &worker->sites[member->info->follower]) {
            site_count_offsets(worker, member, site->space,
                               phase + (uint32_t)(member->offset - site->offset), site->pattern,
                               site->mask, site->hits[phase]);
            if (!member->info->follower || site->info->follows) break;
        }
        site->hits[phase] = 0;
    }
    site->phases = 0;
}

// Lanes far from the first are moved near it, keeping what they share and their place in a sector.
static void draw_lanes_together(int32_t near[WARP_LANES], const uint64_t addresses[WARP_LANES],
                                Mask mask) {
    enum { STRETCH = 1 << 24 };
    uint64_t stretches[WARP_LANES], origin = addresses[first_lane(mask)];
    uint32_t count = 0;
    origin -= origin % SECTOR_BYTES + STRETCH / 2;
    EACH_LANE(lane, mask) {
        uint64_t offset = addresses[lane] - origin;
        uint32_t index = 0;
        while (index < count && stretches[index] != offset / STRETCH) index++;
        if (index == count) stretches[count++] = offset / STRETCH;
        near[lane] = (int32_t)(index * STRETCH + offset % STRETCH);
    }
}

void site_count(Worker *worker, Site *site, PtxSpace space, const uint64_t addresses[WARP_LANES],
                Mask mask) {
    if (!worker->grid->launch->counting || !site->info->counted || space == PTX_PARAM) return;
    LANES_ALIGNED int32_t near[WARP_LANES] = {0};
    draw_lanes_together(near, addresses, mask);
    site_count_offsets(worker, site, space, 0, near, mask, 1);
}

// ---- Lines ----

// Which count each total goes to. COUNT_KINDS: none.
typedef struct {
    Count requests, passes, ideal, excess, bytes, lanes, repeats;
} CountTargets;

static CountTargets count_targets_of(PtxSpace space, AccessKind kind) {
    const Count no = COUNT_KINDS;
    // clang-format off
    const CountTargets targets[PTX_SPACES][3] = {
        [PTX_GLOBAL] = {
            {COUNT_GLOBAL_LOAD_REQUESTS, COUNT_GLOBAL_LOAD_SECTORS, COUNT_GLOBAL_LOAD_IDEAL_SECTORS,
             no, COUNT_GLOBAL_LOAD_BYTES, no, no},
            {COUNT_GLOBAL_STORE_REQUESTS, COUNT_GLOBAL_STORE_SECTORS, COUNT_GLOBAL_STORE_IDEAL_SECTORS,
             no, COUNT_GLOBAL_STORE_BYTES, no, no},
            {COUNT_GLOBAL_ATOMIC_REQUESTS, COUNT_GLOBAL_ATOMIC_SECTORS, no,
             no, no, COUNT_GLOBAL_ATOMIC_THREADS, COUNT_GLOBAL_ATOMIC_CONFLICTS}},
        [PTX_SHARED] = {
            {COUNT_SHARED_LOAD_REQUESTS, COUNT_SHARED_LOAD_WAVEFRONTS, no,
             COUNT_SHARED_LOAD_CONFLICTS, COUNT_SHARED_BYTES, no, no},
            {COUNT_SHARED_STORE_REQUESTS, COUNT_SHARED_STORE_WAVEFRONTS, no,
             COUNT_SHARED_STORE_CONFLICTS, COUNT_SHARED_BYTES, no, no},
            {COUNT_SHARED_ATOMIC_REQUESTS, no, no, COUNT_SHARED_ATOMIC_CONFLICTS, no, no, no}},
        [PTX_LOCAL] = {
            {COUNT_LOCAL_LOAD_REQUESTS, COUNT_LOCAL_LOAD_SECTORS, no, no, no, no, no},
            {COUNT_LOCAL_STORE_REQUESTS, COUNT_LOCAL_STORE_SECTORS, no, no, no, no, no},
            {no, no, no, no, no, no, no}},
        [PTX_CONST] = {
            {COUNT_CONSTANT_REQUESTS, COUNT_CONSTANT_PASSES, no, no, no, no, no},
            {no, no, no, no, no, no, no},
            {no, no, no, no, no, no, no}},
    };
    // clang-format on
    return targets[space][kind];
}

static void add_count(SoftLine *line, Count count, uint64_t amount) {
    if (count != COUNT_KINDS) line->counts[count] += amount;
}

static void add_site_totals(SoftLine *line, const SiteInfo *info, PtxSpace space,
                            const SiteTotals *totals) {
    CountTargets to = count_targets_of(space, info->kind);
    unsigned words = (info->counted_bytes + 3) / 4; // each is a request to local memory
    if (info->by_rows)
        to.requests =
            info->kind == ACCESS_LOAD ? COUNT_MATRIX_LOAD_REQUESTS : COUNT_MATRIX_STORE_REQUESTS;
    add_count(line, to.requests, totals->requests * (space == PTX_LOCAL ? words : 1));
    add_count(line, to.passes, totals->passes);
    add_count(line, to.ideal, totals->ideal);
    add_count(line, to.excess, totals->passes - totals->ideal);
    add_count(line, to.bytes, totals->distinct * info->counted_bytes);
    add_count(line, to.lanes, totals->lanes);
    add_count(line, to.repeats, totals->lanes - totals->distinct);
    if (space == PTX_GLOBAL && info->kind != ACCESS_ATOMIC)
        add_count(line,
                  info->kind == ACCESS_LOAD ? COUNT_GLOBAL_LOAD_SCATTERED
                                            : COUNT_GLOBAL_STORE_SCATTERED,
                  totals->scattered);
    if (space == PTX_LOCAL) add_count(line, info->local_share, totals->passes);
    if (!totals->worst_waste || (space != PTX_GLOBAL && space != PTX_SHARED)) return;
    Access access = totals->worst;
    access.space = space == PTX_SHARED ? SPACE_SHARED : SPACE_GLOBAL;
    access.store = info->kind == ACCESS_STORE;
    access.by_rows = info->by_rows;
    access.fragment_bits = info->fragment_bits;
    access.line = line->place.line;
    Access *rival = &line->worst[access.space][access.store];
    uint32_t *rival_waste = &line->worst_waste[access.space][access.store];
    if (!is_worse_access(totals->worst_waste, &access, *rival_waste, rival)) return;
    *rival = access;
    *rival_waste = totals->worst_waste;
}

void counts_begin(Grid *grid) {
    if (!grid->launch->counting) return;
    SoftResult *result = grid->result;
    result->line_count = arrlenu(grid->code->places);
    result->lines = xcalloc(result->line_count, sizeof *result->lines);
    for (size_t i = 0; i < result->line_count; i++) result->lines[i].place = grid->code->places[i];
}

void counts_add_worker(Worker *worker) {
    const Code *code = worker->grid->code;
    SoftResult *result = worker->grid->result;
    LaunchSamples *samples = worker->grid->samples;
    if (!worker->grid->launch->counting) return;
    for (Site *site = worker->sites; site < worker->sites + arrlen(code->sites); site++) {
        site_flush(worker, site); // before its followers, which come later
        for (PtxSpace space = PTX_GLOBAL; space < PTX_SPACES; space++) {
            if (!site->totals[space]) continue;
            add_site_totals(&result->lines[site->info->place], site->info, space,
                            site->totals[space]);
            if (samples) {
                SiteCounts *counts = &samples->sites[site - worker->sites][space];
                counts->requests += site->totals[space]->requests;
                counts->passes += site->totals[space]->passes;
                counts->distinct += site->totals[space]->distinct;
                counts->lanes += site->totals[space]->lanes;
            }
            free(site->totals[space]);
        }
    }
    arreach(charge, code->charges) {
        result->lines[charge->place].counts[charge->count] +=
            worker->tallies[charge->tally][charge->field] * (uint64_t)(int64_t)charge->amount;
    }
}

static void scale_sampled_lines(SoftResult *result, const Grid *grid) {
    result->sampled_blocks = grid->block_count;
    for (SoftLine *line = result->lines; line < result->lines + result->line_count; line++)
        for (Count count = 0; count < COUNT_KINDS; count++)
            line->counts[count] =
                (uint64_t)((double)line->counts[count] * block_sample_weight(grid) + 0.5);
}

void counts_end(Grid *grid) {
    SoftResult *result = grid->result;
    if (!grid->launch->counting) return;
    if (grid->block_count < grid->whole_count) scale_sampled_lines(result, grid);
    size_t kept = 0;
    for (size_t i = 0; i < result->line_count; i++) {
        static const uint64_t none[COUNT_KINDS];
        if (memcmp(result->lines[i].counts, none, sizeof none) == 0) continue;
        for (Count count = 0; count < COUNT_KINDS; count++)
            result->counts[count] += result->lines[i].counts[count];
        result->lines[kept++] = result->lines[i];
    }
    result->line_count = kept;
    result->counts[COUNT_BLOCKS] = grid->whole_count;
    result->counts[COUNT_WARPS] =
        grid->whole_count * ((grid->thread_count + WARP_LANES - 1) / WARP_LANES);
}
