// Which allocations a launch may write, and the pages of their cells.
#include "soft/check/race/regions.h"

#include <sched.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/memory/bits.h"
#include "soft/reach.h"

// Later blocks never count as past, which costs only time.
#define MOST_BLOCKS_MARKED (UINT64_C(1) << 28)

// A store's address is a parameter plus others that are offsets. False if none is an address.
static bool add_writable_parameters(CellRegions *regions, const SoftLaunch *launch,
                                    uint64_t origins) {
    bool any = false;
    for (unsigned slot = 0; slot < ORIGIN_VARIABLE_BIT; slot++) {
        uint64_t address;
        if (!(origins >> slot & 1) || (slot + 1) * sizeof address > launch->kernel->parameter_bytes)
            continue;
        memcpy(&address, (const uint64_t *)launch->parameters + slot, sizeof address);
        const SoftAllocation *allocation = reach_find(address).allocation;
        if (allocation) arrput(regions->writable, allocation);
        any |= allocation != NULL;
    }
    return any;
}

void regions_begin(CellRegions *regions, const SoftLaunch *launch, const CodeFacts *facts) {
    const Code *code = launch->kernel->code;
    uint64_t blocks = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z;
    *regions = (CellRegions){
        .layout = stamp_layout(facts, arrlenu(code->sites), blocks),
        .blocks_are_isolated = !(facts->releases && code->races) && !launch->cluster.x,
        .ended = xcalloc(MIN(blocks, MOST_BLOCKS_MARKED) / 64 + 1, sizeof(uint64_t)),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    for (unsigned i = 0; i < facts->store_origin_count; i++) {
        uint64_t origins = facts->store_origins[i];
        bool of_variable = origins >> ORIGIN_VARIABLE_BIT & 1;
        bool of_parameter = add_writable_parameters(regions, launch, origins);
        regions->variables_are_writable |= of_variable;
        regions->all_are_writable |=
            origins >> ORIGIN_UNKNOWN_BIT || !(of_variable || of_parameter);
    }
}

void regions_end(CellRegions *regions) {
    tdestroy(regions->tree, free);
    arrfree(regions->writable);
    free(regions->ended);
}

static bool may_be_written(const CellRegions *regions, const SoftAllocation *allocation) {
    if (allocation->constant) return false;
    arreach(writable, regions->writable) if (*writable == allocation) return true;
    return regions->all_are_writable || (regions->variables_are_writable && allocation->name);
}

static int by_allocation(const void *left, const void *right) {
    return COMPARE(((const CellRegion *)left)->allocation->serial,
                   ((const CellRegion *)right)->allocation->serial);
}

CellRegion *regions_find(CellRegions *regions, const SoftAllocation *allocation,
                         bool being_written) {
    pthread_mutex_lock(&regions->lock);
    CellRegion **known =
        tfind(&(CellRegion){.allocation = allocation}, &regions->tree, by_allocation);
    CellRegion *region = known ? *known : NULL;
    if (!region && (being_written || may_be_written(regions, allocation))) {
        size_t pages = allocation->bytes / CELL_PAGE_BYTES + 2;
        region = xcalloc(1, sizeof *region + pages * sizeof *region->pages);
        region->allocation = allocation;
        region->start = allocation->address & -(uint64_t)CELL_BYTES;
        if (!tsearch(region, &regions->tree, by_allocation)) abort();
    }
    pthread_mutex_unlock(&regions->lock);
    return region;
}

CellPage *region_make_page(CellRegion *region, CellPool *pool, uint64_t page) {
    CellPage *made = cell_pool_take(pool, sizeof *made), *known = NULL;
    return atomic_compare_exchange_strong(&region->pages[page], &known, made) ? made : known;
}

void page_lock(CellPage *page) {
    enum { SPINS = 200 };
    for (unsigned tries = 1; atomic_exchange_explicit(&page->locked, true, memory_order_acquire);
         tries++)
        if (tries % SPINS == 0) sched_yield();
}

bool regions_block_has_ended(const CellRegions *regions, uint64_t block) {
    return block < MOST_BLOCKS_MARKED && bits_has(regions->ended, block);
}

bool regions_block_is_past(const CellRegions *regions, uint64_t block) {
    return regions->blocks_are_isolated && regions_block_has_ended(regions, block);
}

void regions_end_block(CellRegions *regions, uint64_t block) {
    if (block < MOST_BLOCKS_MARKED) bits_set_shared(regions->ended, block, 1);
}
