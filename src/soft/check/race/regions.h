// The cells of global memory, for one launch. All of its cores share them.
//
// An allocation that no store of the kernel can be aimed at has none, and its reads cost nothing.
#pragma once

#include <pthread.h>

#include "soft/check/race/cells.h"

enum { PAGE_CELLS = 128, CELL_PAGE_BYTES = PAGE_CELLS * CELL_BYTES };

typedef struct {
    Cell cells[PAGE_CELLS];
    atomic_bool locked;
} CellPage;

typedef struct {
    const SoftAllocation *allocation;
    uint64_t start;            // the address of its first cell
    CellPage *_Atomic pages[]; // made at first need
} CellRegion;

typedef struct {
    StampLayout layout;
    // Whether nothing can order a block after another. If so, a bit for each that has ended.
    bool blocks_are_isolated;
    uint64_t *ended;
    // The rest is regions.c's.
    pthread_mutex_t lock;
    void *tree;
    bool all_are_writable, variables_are_writable;
    const SoftAllocation **writable; // a vector
} CellRegions;

void regions_begin(CellRegions *regions, const SoftLaunch *launch, const CodeFacts *facts);
void regions_end(CellRegions *regions);
// NULL if the allocation needs none, which it always does when it is `being_written`.
CellRegion *regions_find(CellRegions *regions, const SoftAllocation *allocation,
                         bool being_written);

CellPage *region_make_page(CellRegion *region, CellPool *pool, uint64_t page);

static inline CellPage *region_page(CellRegion *region, CellPool *pool, uint64_t page) {
    return region->pages[page] ?: region_make_page(region, pool, page);
}

void page_lock(CellPage *page);
static inline void page_unlock(CellPage *page) {
    atomic_store_explicit(&page->locked, false, memory_order_release);
}

// Whether the block has ended, and nothing that is still to come is ordered after it.
bool regions_block_is_past(const CellRegions *regions, uint64_t block);
bool regions_block_has_ended(const CellRegions *regions, uint64_t block);
void regions_end_block(CellRegions *regions, uint64_t block);
