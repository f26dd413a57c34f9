// Finds which pages of managed memory the host and the devices touch.
//
// The device says which pages a kernel touched. For the host, protecting the pages would make
// system calls on them fail, so they are shared memory instead: those that are away are dropped
// from the page table, which keeps their bytes, and /proc/self/pagemap later tells which came back.
// Linux maps 64 KiB around a read, which is also the least that the driver moves.
//
// An allocation is watched in that way until just before a device uses it, and its page table is
// read then, so every touch is counted. To tell which wait a touch followed, a launch also reads
// those of the watches begun since the last launch, and of a few before. A touch of memory that has
// lain unused for longer is put down to the host's latest turn before it is found.
#include "device/watch/paging.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/notice.h"
#include "device/platform.h"
#include "device/watch/residency.h"
#include "device/watch/shared_pages.h"
#include "soft/reach.h"

enum { RECENT_WATCHES = 32 };

// Allocations are named by address, since any of them may have been freed meanwhile.
typedef struct {
    uint64_t address, number;
} BegunWatch;

static BegunWatch *recent; // a vector, oldest first
static uint64_t watches_begun;
static uint64_t *unwatched, *silently_read; // vectors
static uint64_t *touched;                   // a vector: by kernels, since none was running

// The host's turn lasts from a wait for idle devices until the next launch.
static uint32_t turn_began; // a correlation
static Time turn_began_at, host_faults_end;
static bool turn_is_over = true;
static bool launch_is_due_to_look; // the host may have touched something since the last one

static Residency *followed_residency_at(uint64_t address) {
    Residency *residency = residency_of(soft_find(address));
    return residency && residency->followed ? residency : NULL;
}

// ---- The host ----

static uint8_t *page_at(const Residency *residency, size_t page) {
    return residency->allocation->host + page * SOFT_PAGE_BYTES;
}

static void drop_away_pages(const Residency *residency) {
    for (size_t first = 0, end = 0; first < residency->page_count; first = ++end) {
        while (end < residency->page_count && residency_is_away(residency, end)) end++;
        if (end > first)
            madvise(page_at(residency, first), (end - first) * SOFT_PAGE_BYTES, MADV_DONTNEED);
    }
}

static void begin_host_watch(Residency *residency, const DeviceCaller *caller) {
    drop_away_pages(residency);
    residency->watched = true;
    residency->watched_since = caller->correlation;
    residency->watched_from = caller->now;
    residency->watch_number = ++watches_begun;
    arrput(recent, ((BegunWatch){residency->allocation->address, watches_begun}));
    launch_is_due_to_look = true;
}

static void move_touched_pages_to_host(Residency *residency, Pagemap *pagemap) {
    if (!residency || !residency->watched || residency->on_host == residency->page_count) return;
    uint32_t since = residency->watched_since > turn_began ? residency->watched_since : turn_began;
    MovedPages moved = {0};
    Migration move = {residency, PLACE_HOST, CAUSE_FAULT, since, .moved = &moved};
    for (size_t page = 0; page < residency->page_count; page++)
        if (residency_is_away(residency, page) && pagemap_has(pagemap, page_at(residency, page)))
            migration_move_page(&move, page);
    migration_finish(&move);
    // They are found too late to hold the host up, which has had faults of its own in their place.
    Time start = MAX(MAX(residency->watched_from, turn_began_at), host_faults_end);
    host_faults_end = moved_pages_record(&moved, start, host_costs()->managed_host_fault_byte_rate,
                                         platform.recording);
    if (pagemap->failed)
        notice_once(NOTICE_WARNING, "The host's use of managed memory is not counted: that takes "
                                    "/proc/self/pagemap and pages of 4 KiB.");
}

// What is touched from now on is not the host's doing. Takes NULL.
static void end_host_watch(Residency *residency) {
    if (!residency || !residency->watched) return;
    Pagemap pagemap = {0};
    move_touched_pages_to_host(residency, &pagemap);
    pagemap_close(&pagemap);
    residency->watched = false;
    arrput(unwatched, residency->allocation->address);
}

// On a thread that is running a kernel.
static void before_kernel_touch(SoftAllocation *allocation) {
    pthread_mutex_lock(&device_lock);
    if (!allocation->touched) {
        end_host_watch(residency_of(allocation));
        arrput(touched, allocation->address);
        allocation->touched = true;
    }
    pthread_mutex_unlock(&device_lock);
}

static void stop_following(SoftAllocation *allocation) {
    Residency *residency = residency_of(allocation);
    end_host_watch(residency);
    if (residency->followed) shared_pages_give_up(allocation);
    residency_free(residency);
}

void paging_follow(SoftAllocation *allocation, const DeviceCaller *caller) {
    Residency *residency = residency_new(allocation);
    if (provenance_of(allocation)) provenance_of(allocation)->before_free = stop_following;
    if (!platform.records_managed) return;
    if (!(residency->followed = shared_pages_take(allocation)))
        return notice_once(NOTICE_WARNING,
                           "Some managed memory's migrations are not counted: the process "
                           "has no room for another mapping.");
    allocation->before_touch = before_kernel_touch;
    begin_host_watch(residency, caller);
}

bool paging_follows_any(void) { return watches_begun; }

void paging_host_goes_on(const DeviceCaller *caller) {
    if (!watches_begun) return;
    if (turn_is_over) turn_began = caller->correlation, turn_began_at = caller->now;
    turn_is_over = false;
    launch_is_due_to_look = true;
    arreach(address, unwatched) {
        Residency *residency = followed_residency_at(*address);
        if (residency && !residency->watched) begin_host_watch(residency, caller);
    }
    arrfree(unwatched);
}

void paging_host_launches(void) {
    turn_is_over = true;
    if (!launch_is_due_to_look) return;
    launch_is_due_to_look = false;
    Pagemap pagemap = {0};
    size_t kept = 0;
    arreach(watch, recent) {
        Residency *residency = followed_residency_at(watch->address);
        if (!residency || residency->watch_number != watch->number) continue;
        move_touched_pages_to_host(residency, &pagemap);
        recent[kept++] = *watch;
    }
    pagemap_close(&pagemap);
    arrsetlen(recent, kept);
    if (kept > RECENT_WATCHES) arrdeln(recent, 0, kept - RECENT_WATCHES);
}

Time paging_note_all_host_touches(void) {
    if (!watches_begun) return 0;
    Pagemap pagemap = {0};
    SoftAllocation **all = soft_allocations();
    arreach(allocation, all) move_touched_pages_to_host(residency_of(*allocation), &pagemap);
    arrfree(all);
    pagemap_close(&pagemap);
    return host_faults_end;
}

// ---- The devices ----

void paging_before_transfer(const SoftAllocation *allocation) {
    end_host_watch(residency_of(allocation));
}

void paging_expect_silent_reads(const SoftAllocation *allocation) {
    Residency *residency = residency_of(allocation);
    if (!residency || residency->is_read_silently) return;
    residency->is_read_silently = true;
    arrput(silently_read, allocation->address);
}

void paging_before_kernel(void) {
    for (ptrdiff_t i = arrlen(silently_read) - 1; i >= 0; i--) {
        Residency *residency = followed_residency_at(silently_read[i]);
        if (residency && residency->is_read_silently)
            end_host_watch(residency);
        else
            arrdelswap(silently_read, i);
    }
}

// Kernels that run together mark the same pages, and only their ranges tell them apart.
static void note_touched_pages_in(SoftRange range, MovedPages *moved) {
    const SoftAllocation *allocation = reach_find(range.address).allocation;
    if (!allocation || !allocation->touched) return;
    uint64_t start = MAX(range.address, allocation->address), end = range.address + range.bytes;
    size_t page, after;
    if (end <= start || !residency_of_range((MemoryRange){start, end - start, 0}, &page, &after))
        return;
    for (; page < after; page++) {
        size_t first = page;
        while (page < after && allocation->touched_pages[page]) page++;
        if (page > first)
            arrput(moved->used, ((PageRun){allocation->address, allocation->serial, first, page}));
    }
}

static void forget_touches(Residency *residency) {
    if (!residency) return;
    residency->allocation->touched = false;
    for (size_t page = 0; page < residency->page_count; page++)
        atomic_store_explicit(&residency->allocation->touched_pages[page], 0, memory_order_relaxed);
}

void paging_after_kernel(const WorkOrigin *origin, const SoftResult *result, bool others_run) {
    if (!touched) return;
    arreach(range, result->read) note_touched_pages_in(*range, origin->moved);
    arreach(range, result->written) note_touched_pages_in(*range, origin->moved);
    if (others_run) return;
    arreach(address, touched) forget_touches(followed_residency_at(*address));
    arrfree(touched);
}

void paging_use_range(const MemoryRange *range, const WorkOrigin *origin) {
    size_t page, end;
    Residency *residency = residency_of_range(*range, &page, &end);
    if (!residency || !residency->followed) return;
    end_host_watch(residency);
    const SoftAllocation *allocation = residency->allocation;
    arrput(origin->moved->used, ((PageRun){allocation->address, allocation->serial, page, end}));
}

static int by_allocation_age_and_page(const void *left, const void *right) {
    const PageRun *a = left, *b = right;
    return COMPARE(a->serial, b->serial) ?: COMPARE(a->first, b->first);
}

// Addresses are chance, and so do not give the order of the records.
void paging_move_used(const WorkOrigin *origin, int place, MigrationCause cause) {
    MovedPages *moved = origin->moved;
    Migration move = {NULL, place, cause, origin->correlation, .moved = moved};
    arrsort(moved->used, by_allocation_age_and_page);
    arreach(run, moved->used) {
        Residency *residency = followed_residency_at(run->address);
        if (!residency || residency->allocation->serial != run->serial) continue;
        if (residency != move.residency) migration_finish(&move);
        move.residency = residency;
        for (size_t page = run->first; page < run->end; page++) migration_move_page(&move, page);
    }
    migration_finish(&move);
    arrfree(moved->used);
}
