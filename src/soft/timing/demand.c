// Makes a launch's demand from its exact counts and its samples.
#include "soft/timing/demand.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"

static bool are_the_same(const NeighbourAddresses addresses) {
    return addresses[0] && addresses[0] == addresses[1];
}

static void take_site_counts(SoftDemand *demand, const LaunchSamples *samples) {
    // ptxas may find that a kernel needs none of the local memory that its PTX declares.
    double local = demand->code->machine->local_bytes > 0;
    for (ptrdiff_t i = 0; i < arrlen(demand->code->sites); i++) {
        const SiteCounts *counts = samples->sites[i];
        bool swaps =
            demand->code->instructions[demand->code->machine->site_sources[i]].lowering.swaps;
        arrput(demand->sites,
               ((SiteDemand){.source = demand->code->machine->site_sources[i],
                             .kind = demand->code->sites[i].kind,
                             .is_shared_by_neighbours = are_the_same(samples->neighbours[i]),
                             .global = {.requests = (double)counts[PTX_GLOBAL].requests,
                                        .sectors = (double)counts[PTX_GLOBAL].passes},
                             .global_updates = (double)(swaps ? counts[PTX_GLOBAL].distinct
                                                              : counts[PTX_GLOBAL].lanes),
                             .shared_requests = (double)counts[PTX_SHARED].requests,
                             .shared_wavefronts = (double)counts[PTX_SHARED].passes,
                             .local_requests = local * (double)counts[PTX_LOCAL].requests,
                             .local_sectors = local * (double)counts[PTX_LOCAL].passes,
                             .constant_requests = (double)counts[PTX_CONST].requests,
                             .constant_passes = (double)counts[PTX_CONST].passes}));
    }
}

typedef struct {
    uint32_t allocation, site; // the first is a serial
    bool on_host, is_constant;
    uint64_t low, end; // offsets, within the allocation
} SiteRange;

static int by_serial_then_site(const void *a, const void *b) {
    const SiteRange *x = a, *y = b;
    return COMPARE(pair_key(x->allocation, x->site), pair_key(y->allocation, y->site));
}

static int by_origin_then_serial(const void *a, const void *b) {
    const BulkUse *x = a, *y = b;
    return COMPARE(pair_key(x->origin, x->allocation), pair_key(y->origin, y->allocation));
}

// Nothing of them hits L1. Returns their ranges.
static SiteRange *add_bulk_sites(SoftDemand *demand, BulkUse *all) {
    const Code *code = demand->code;
    SiteRange *ranges = NULL;
    arrsort(all, by_origin_then_serial);
    arreach(use, all) {
        int32_t source = (int32_t)arrlen(code->instructions) - 1;
        while (source && code->instructions[source].ptx != code->origins[use->origin].instruction)
            source--;
        double copies = (double)use->copies, lines = (double)use->lines,
               sectors = (double)use->sectors;
        if (use->lines)
            arrput(ranges, ((SiteRange){use->allocation, (uint32_t)arrlenu(demand->sites),
                                        use->on_host, false, use->low, use->end}));
        arrput(demand->sites,
               ((SiteDemand){.source = code->machine->sources[source],
                             .kind = use->kind,
                             .is_shared_by_neighbours =
                                 use->kind == ACCESS_LOAD && are_the_same(use->neighbours),
                             .global = {.requests = copies,
                                        .sectors = sectors,
                                        .lines = lines,
                                        .missed_sectors = sectors,
                                        .missed_lines = lines,
                                        .paced_requests = copies,
                                        .slow_requests = copies},
                             .bulk_copies = copies,
                             .bulk_shared_bytes = (double)use->shared_bytes}));
    }
    return ranges;
}

static SiteRange *ranges_of_sites(SoftDemand *demand, const Grid *grid) {
    SiteRange *ranges = add_bulk_sites(demand, grid->samples->bulk);
    arreach(footprint, grid->footprints.items) {
        if (footprint->site == NO_SITE) continue;
        const SiteDemand *site = &demand->sites[footprint->site];
        if (!site->global.requests && !site->constant_requests) continue;
        const SoftAllocation *allocation = reach_find(footprint->allocation).allocation;
        if (!allocation) continue; // freed under the kernel
        uint64_t start = allocation->address,
                 low = footprint->low > start ? footprint->low - start : 0;
        arrput(ranges,
               ((SiteRange){(uint32_t)allocation->serial, (uint32_t)footprint->site,
                            allocation->kind == MEMORY_PINNED, allocation->constant, low,
                            footprint->end > start + low ? footprint->end - start : low + 1}));
    }
    arrsort(ranges, by_serial_then_site);
    return ranges;
}

// A site that reaches several allocations is taken to use each in proportion to its range there.
static void find_regions(SoftDemand *demand, const Grid *grid) {
    SiteRange *ranges = ranges_of_sites(demand, grid);
    double *site_bytes = xcalloc(arrlenu(demand->sites) + 1, sizeof *site_bytes);
    arreach(range, ranges) site_bytes[range->site] += (double)(range->end - range->low);
    arreach(range, ranges) {
        if (range == ranges || range->allocation != range[-1].allocation)
            arrput(demand->regions, ((Region){.allocation = range->allocation,
                                              .on_host = range->on_host,
                                              .low = range->low}));
        Region *region = &arrlast(demand->regions);
        double share = (double)(range->end - range->low) / site_bytes[range->site];
        arrput(demand->uses,
               ((RegionUse){range->site, (uint32_t)(region - demand->regions), share}));
        if (range->low < region->low) region->low = range->low;
        if (range->end > region->end) region->end = range->end;
        region->is_constant = range->is_constant;
        const GlobalTraffic *traffic = &demand->sites[range->site].global;
        AccessKind kind = demand->sites[range->site].kind;
        region->request_lines += share * traffic->missed_lines;
        if (kind != ACCESS_STORE) region->read_sectors += share * traffic->missed_sectors;
        if (kind != ACCESS_LOAD) region->written_sectors += share * traffic->missed_sectors;
    }
    arreach(region, demand->regions) demand->constant_bytes +=
        region->is_constant ? (double)(region->end - region->low) : 0;
    free(site_bytes);
    arrfree(ranges);
}

// L1 has what the resident blocks' shared memory leaves of the store that the two share.
static double l1_bytes_of(const Grid *grid) {
    enum { LEAST_L1_BYTES = 28 << 10 };
    const Architecture *sm = grid->code->machine->sm;
    double shared = grid->shared_bytes ? grid->shared_bytes + (double)sm->shared_reserved : 0;
    return LEAST_L1_BYTES + fmax(0, sm->shared_per_sm - shared * grid->launch->blocks_per_sm);
}

SoftDemand *demand_new(Grid *grid) {
    const Code *code = grid->code;
    LaunchSamples *samples = grid->samples;
    SoftDemand *demand = xmalloc(sizeof *demand);
    *demand = (SoftDemand){.references = 1,
                           .code = code,
                           .blocks = (double)grid->block_count,
                           .block_warps = ceil(grid->thread_count / (double)WARP_LANES),
                           .blocks_per_sm = grid->launch->blocks_per_sm,
                           .l1_bytes = l1_bytes_of(grid),
                           .waited = (double)samples->waited,
                           .laps = (double)samples->laps,
                           .bin_blocks = ldexp(1, (int)samples->bin_shift)};
    memcpy(arraddnptr(demand->bins, samples->bin_count), samples->bins,
           samples->bin_count * sizeof *samples->bins);
    for (uint32_t i = 0; i < samples->busy_sms; i++)
        demand->fullest_sm_instructions =
            fmax(demand->fullest_sm_instructions, (double)samples->first_wave[i]);
    take_site_counts(demand, samples);
    double *ran = xcalloc(arrlenu(code->instructions), sizeof *ran);
    for (ptrdiff_t i = 0; i < arrlen(code->instructions); i++)
        ran[code->machine->sources[i]] +=
            (double)samples->tallies[code->instructions[i].run->tally][TALLY_WARPS];
    for (int32_t i = 0; code->machine->steady_phases && i < arrlen(code->instructions); i++)
        if (code->instructions[i].lowering.kind == SASS_GROUP_PRODUCT && ran[i] > 0)
            arrput(demand->group_products, ((GroupProductRuns){i, ran[i]}));
    discount_spinning(demand, ran, grid);
    replay_l1(demand, samples);
    find_hot_spots(demand, samples);
    find_regions(demand, grid);
    bool is_sample = grid->block_count < grid->whole_count;
    replay_l2(demand, &samples->log, is_sample);
    infer_block_runs(demand, ran);
    free(ran);
    count_machine_instructions(demand, samples, grid->result->lines);
    if (is_sample) scale_to_whole_grid(demand, grid);
    return demand;
}

SoftDemand *soft_demand_keep(SoftDemand *demand) {
    if (demand) demand->references++;
    return demand;
}

void soft_demand_release(SoftDemand *demand) {
    if (!demand || --demand->references) return;
    arrfree(demand->runs);
    arrfree(demand->sites);
    arrfree(demand->group_products);
    arrfree(demand->regions);
    arrfree(demand->uses);
    arrfree(demand->bins);
    arrfree(demand->estimate.lines);
    free(demand->warmth);
    free(demand);
}

#define VECTOR_BYTES(vector) (arrcap(vector) * sizeof *(vector))

size_t soft_demand_bytes(const SoftDemand *demand) {
    if (!demand) return 0;
    return sizeof *demand + VECTOR_BYTES(demand->runs) + VECTOR_BYTES(demand->sites) +
           VECTOR_BYTES(demand->group_products) + VECTOR_BYTES(demand->regions) +
           VECTOR_BYTES(demand->uses) + VECTOR_BYTES(demand->bins) +
           arrlenu(demand->code->places) * sizeof(LineEstimate);
}
