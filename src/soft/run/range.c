// Finding the allocation of a global access, and marking the managed pages that it touches.
#include "soft/run/site.h"

// What the launch may reach at an address, or NULL.
static const Reach *reach_of_launch(Worker *worker, uint64_t address) {
    if (reach_holds(&worker->reach, address, 1)) return &worker->reach;
    const SoftLaunch *launch = worker->grid->launch;
    Reach reach = reach_find(address);
    if (!reach.allocation) return NULL;
    unsigned device = (unsigned)reach.allocation->device;
    bool foreign = soft_is_device_address(address) && (int)device != launch->device &&
                   !(device < 64 && launch->peers >> device & 1);
    if (foreign) return NULL;
    worker->reach = reach;
    return &worker->reach;
}

static void touch_page(const Reach *reach, uint64_t address) {
    SoftAllocation *allocation = reach->allocation;
    uint64_t offset = address - allocation->address;
    if (!allocation->touched_pages) return;
    if (allocation->before_touch && !allocation->touched) allocation->before_touch(allocation);
    if (offset >= allocation->bytes) return;
    atomic_uchar *page = &allocation->touched_pages[offset / SOFT_PAGE_BYTES];
    if (!atomic_load_explicit(page, memory_order_relaxed)) *page = 1;
}

static bool page_is_touched(const SoftAllocation *allocation, uint64_t address) {
    uint64_t offset = address - allocation->address;
    return offset < allocation->bytes &&
           atomic_load_explicit(&allocation->touched_pages[offset / SOFT_PAGE_BYTES],
                                memory_order_relaxed);
}

// Grows the site's range towards an access, for a while. False if an untouched page is in the way.
static bool grow_site_range(Site *site, uint64_t low, uint64_t high) {
    enum { MOST_PAGES = 256 };
    for (unsigned pages = 0; pages < MOST_PAGES; pages++) {
        bool down = low < site->start;
        if (!down && high < site->start + site->bytes) break;
        uint64_t page = down ? site->start - SOFT_PAGE_BYTES : site->start + site->bytes;
        if (!page_is_touched(site->reach.allocation, page)) return false;
        if (down) site->start = page;
        site->bytes += SOFT_PAGE_BYTES;
    }
    return true;
}

static Mask outer_lanes(Mask lanes) {
    return lanes ? (lanes & -lanes) | 0x80000000 >> __builtin_clz(lanes) : 0;
}

// In managed memory, the site's range holds only pages that are already marked as touched.
static void touch_pages(Site *site, const GlobalLanes *access) {
    uint64_t high = access->low + access->span - 1, last_page = 0;
    for (unsigned warp = 0; access->span > SOFT_PAGE_BYTES && warp < access->warp_count; warp++) {
        Mask lanes = access->masks[warp];
        EACH_LANE(lane, access->in_halves
                            ? outer_lanes(lanes & 0xffff) | outer_lanes(lanes & 0xffff0000)
                            : lanes) {
            uint64_t address =
                access->base + (uint64_t)(int64_t)access->offsets[warp * WARP_LANES + lane];
            if (address / SOFT_PAGE_BYTES != last_page) touch_page(&site->reach, address);
            last_page = address / SOFT_PAGE_BYTES;
        }
    }
    touch_page(&site->reach, access->low);
    touch_page(&site->reach, high);
    if (!site->bytes || !grow_site_range(site, access->low, high)) {
        site->start = high - high % SOFT_PAGE_BYTES;
        site->bytes = SOFT_PAGE_BYTES;
    }
    site->host = site->reach.host + (site->start - site->reach.start);
}

void site_enter_space(Worker *worker, Site *site, PtxSpace space) {
    site_flush(worker, site);
    site->space = (uint8_t)space;
    site_leave_reach(worker, site);
}

uint8_t *site_find_global(Worker *worker, Site *site, PtxSpace space, const GlobalLanes *access) {
    if (space != site->space) site_enter_space(worker, site, space);
    if (!reach_holds(&site->reach, access->low, access->span)) {
        const Reach *reach = reach_of_launch(worker, access->low);
        if (!reach || !reach_holds(reach, access->low, access->span)) return NULL;
        site_leave_reach(worker, site);
        site->reach = *reach;
        site->start = reach->start;
        site->bytes = reach->allocation->touched_pages ? 0 : reach->bytes;
        site->host = reach->host;
    }
    if (!site_holds(site, access->low, access->span)) touch_pages(site, access);
    site_cover(site, access->low, access->span);
    return site->reach.host + (access->base - site->reach.start);
}

// The reach that holds all the bytes, which then count as read, or NULL.
static const Reach *note_read(Worker *worker, uint64_t address, uint64_t bytes) {
    const Reach *reach = reach_of_launch(worker, address);
    if (!reach || !reach_holds(reach, address, bytes)) return NULL;
    footprints_add(&worker->footprints,
                   (Footprint){NO_SITE, reach->start, address, address + bytes});
    return reach;
}

uint8_t *worker_find_read(Worker *worker, uint64_t address, uint64_t bytes) {
    const Reach *reach = note_read(worker, address, bytes);
    if (!reach) return NULL;
    touch_page(reach, address);
    return reach->host + (address - reach->start);
}

void warp_note_read(Warp *warp, uint64_t address, uint64_t bytes) {
    note_read(warp->state->worker, address, bytes);
}
