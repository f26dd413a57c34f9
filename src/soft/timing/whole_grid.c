// Makes the demand of a sample of blocks that of their whole grid.
#include <math.h>

#include "base/vec.h"
#include "soft/run/block_sample.h"
#include "soft/run/site.h"
#include "soft/timing/demand.h"

static void scale_site(SiteDemand *site, double weight) {
    GlobalTraffic *global = &site->global;
    double *amounts[] = {&global->requests,        &global->sectors,
                         &global->lines,           &global->wavefronts,
                         &global->missed_sectors,  &global->missed_lines,
                         &global->paced_requests,  &global->slow_requests,
                         &global->rounds,          &global->first_slow_requests,
                         &global->repeats,         &site->shared_requests,
                         &site->shared_wavefronts, &site->shared_rounds,
                         &site->local_requests,    &site->local_sectors,
                         &site->constant_requests, &site->constant_passes,
                         &site->global_updates,    &site->bulk_copies,
                         &site->bulk_shared_bytes};
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++) *amounts[i] *= weight;
}

// The sample's first and last runs stop short of the grid's ends, by a run's part in the mean.
static void widen_region(Region *region, uint64_t runs) {
    SoftAllocation **all = soft_allocations();
    uint64_t limit = region->end;
    arreach(allocation, all) {
        if ((uint32_t)(*allocation)->serial == region->allocation) limit = (*allocation)->bytes;
    }
    arrfree(all);
    uint64_t margin = runs > 1 ? (region->end - region->low) / (2 * (runs - 1)) : limit;
    region->low -= margin < region->low ? margin : region->low;
    region->end = region->end + margin < limit ? region->end + margin : limit;
}

// The other blocks use new data until the range has no more. Returns how many times as much.
static double fill_region(Region *region, double weight) {
    double bytes = (double)(region->end - region->low);
    double growth = fmax(1, fmin(weight, share_of(bytes / SECTOR_BYTES, region->distinct_sectors)));
    region->read_sectors *= weight;
    region->written_sectors *= weight;
    region->request_lines *= weight;
    region->distinct_lines = fmin(region->distinct_lines * growth, ceil(bytes / LINE_BYTES));
    region->distinct_read_sectors *= growth;
    region->distinct_sectors *= growth;
    return growth;
}

// What is not new is fetched again if L2 has lost it.
static void scale_regions(SoftDemand *demand, const Grid *grid, double weight) {
    double *growths = NULL, bytes = 0;
    arreach(region, demand->regions) {
        widen_region(region, block_sample_runs(grid));
        arrput(growths, fill_region(region, weight));
        bytes += region->distinct_lines * LINE_BYTES;
    }
    double lost = 1 - l2_survival(costs_of(demand), bytes);
    for (ptrdiff_t i = 0; i < arrlen(growths); i++) {
        Region *region = &demand->regions[i];
        dram_traffic_scale(&region->again, weight);
        dram_traffic_add(&region->again, &region->first, (weight - growths[i]) * lost);
        dram_traffic_scale(&region->first, growths[i]);
    }
    arrfree(growths);
}

void scale_to_whole_grid(SoftDemand *demand, const Grid *grid) {
    double weight = block_sample_weight(grid);
    demand->blocks = (double)grid->whole_count;
    demand->bin_blocks *= weight;
    demand->waited *= weight;
    demand->laps *= weight;
    arreach(runs, demand->runs) {
        *runs = (BlockRuns){runs->runs * weight, runs->entries * weight, runs->jumps * weight,
                            runs->critical * weight};
    }
    arreach(site, demand->sites) scale_site(site, weight);
    arreach(product, demand->group_products) product->runs *= weight;
    arreach(bin, demand->bins) {
        bin->instructions = (uint64_t)((double)bin->instructions * weight);
        bin->longest = (uint64_t)((double)bin->longest * weight);
    }
    scale_regions(demand, grid, weight);
}
