// The ranges of global memory that a launch read and wrote.
//
// Each site has one range for each allocation, from the lowest byte that it reached to the highest.
// Those do not depend on which worker ran which block.
#include "base/vec.h"
#include "soft/run/site.h"

enum { FEWEST_TO_COMPACT = 64 };

static int by_site_and_allocation(const void *a, const void *b) {
    const Footprint *x = a, *y = b;
    return x->site != y->site ? COMPARE(x->site, y->site) : COMPARE(x->allocation, y->allocation);
}

static bool absorb_footprint(Footprint *kept, const Footprint *other) {
    if (by_site_and_allocation(kept, other)) return false;
    if (other->low < kept->low) kept->low = other->low;
    if (other->end > kept->end) kept->end = other->end;
    return true;
}

void compact_footprints(Footprints *all) {
    arrsort(all->items, by_site_and_allocation);
    all->compacted = 0;
    arreach(item, all->items) {
        if (!all->compacted || !absorb_footprint(&all->items[all->compacted - 1], item))
            all->items[all->compacted++] = *item;
    }
    arrsetlen(all->items, all->compacted);
}

void footprints_add(Footprints *all, Footprint added) {
    if (arrlen(all->items) && absorb_footprint(&arrlast(all->items), &added)) return;
    arrput(all->items, added);
    if (arrlenu(all->items) > 2 * all->compacted + FEWEST_TO_COMPACT) compact_footprints(all);
}

void site_leave_reach(Worker *worker, Site *site) {
    if (site->lowest < site->end)
        footprints_add(&worker->footprints,
                       (Footprint){(int32_t)(site - worker->sites), site->reach.start, site->lowest,
                                   site->end});
    site->lowest = UINT64_MAX;
    site->end = site->bytes = site->reach.bytes = 0;
}

void footprints_add_worker(Worker *worker) {
    for (ptrdiff_t i = 0; i < arrlen(worker->grid->code->sites); i++)
        site_leave_reach(worker, &worker->sites[i]);
    arreach(item, worker->footprints.items) footprints_add(&worker->grid->footprints, *item);
    arrfree(worker->footprints.items);
}

static int by_lowest_address(const void *a, const void *b) {
    return COMPARE(((const Footprint *)a)->low, ((const Footprint *)b)->low);
}

// The footprints are in order of address.
static SoftRange *ranges_of_all_but(const Grid *grid, AccessKind left_out) {
    SoftRange *ranges = NULL;
    uint64_t allocation = 0;
    arreach(item, grid->footprints.items) {
        AccessKind kind = item->site == NO_SITE ? ACCESS_LOAD : grid->code->sites[item->site].kind;
        if (kind == left_out) continue;
        SoftRange *last = ranges && item->allocation == allocation ? &arrlast(ranges) : NULL;
        if (!last || item->low > last->address + last->bytes)
            arrput(ranges, ((SoftRange){item->low, item->end - item->low}));
        else if (item->end > last->address + last->bytes)
            last->bytes = item->end - last->address;
        allocation = item->allocation;
    }
    return ranges;
}

void footprints_end(Grid *grid) {
    arrsort(grid->footprints.items, by_lowest_address);
    grid->result->read = ranges_of_all_but(grid, ACCESS_STORE);
    grid->result->written = ranges_of_all_but(grid, ACCESS_LOAD);
    arrfree(grid->footprints.items);
}
