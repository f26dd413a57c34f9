// The protection of the host's view of pinned and managed memory.
#include "device/races/guards.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/caller.h"
#include "device/notice.h"
#include "device/watch/shared_pages.h"

// A process has 65,530 mappings. A guard takes up to four, and a hole two.
enum { MOST_GUARDS = 8192, MOST_HOLES = 1024 };
// Each costs a launch and its wait two system calls.
enum { MOST_REACHABLE = 8 };
// From this size on, pages leave the page table as they are closed, which makes the next change
// cost in step with what the host has touched since.
enum { LARGE_BYTES = 8 << 20 };

static struct {
    uint64_t key; // a serial
    Guard *value;
} * guards;
// Vectors of serials, oldest first: what any kernel may reach, and guards that have holes.
static uint64_t *reachable_variables, *reachable_allocations, *holed;
static atomic_bool any_was_added, page_was_forced;

static ByteRun pages_around(ByteRun bytes) {
    return (ByteRun){bytes.start & -(uint64_t)SOFT_PAGE_BYTES, roundup(bytes.end, SOFT_PAGE_BYTES)};
}

static bool protect_pages(ByteRun pages, int protection) {
    return pages.start >= pages.end ||
           mprotect(pointer_to(pages.start), pages.end - pages.start, protection) == 0;
}

// A variable is freed with its module, unannounced, and its addresses may be another's by now.
static bool guard_is_live(const Guard *guard) {
    if (!guard->allocation || !guard->is_variable) return guard->allocation;
    const SoftAllocation *there = soft_find(guard->pages.start);
    return there && there->serial == guard->serial;
}

static void open_all_pages(Guard *guard) {
    if (guard_is_live(guard)) protect_pages(guard->closed, PROT_READ | PROT_WRITE);
}

// ---- Which memory has one ----

void guard_add(SoftAllocation *allocation, bool owns_its_pages) {
    uint64_t start = allocation->address, end = start + allocation->bytes,
             inward = SOFT_PAGE_BYTES - 1;
    ByteRun pages = pages_around(allocation->registered && !owns_its_pages
                                     ? (ByteRun){start + inward, end - inward}
                                     : (ByteRun){start, end});
    if (pages.start >= pages.end || getpagesize() != SOFT_PAGE_BYTES) return;
    if (hmlen(guards) >= MOST_GUARDS ||
        !(allocation->registered || (shared_pages_take(allocation) && soft_map_again(allocation))))
        return notice_once(NOTICE_WARNING,
                           "The host's races on some pinned or managed memory are not "
                           "looked for: the process has too many mappings.");
    Guard *guard = xmalloc(sizeof *guard);
    *guard = (Guard){.allocation = allocation,
                     .serial = allocation->serial,
                     .pages = pages,
                     .is_variable = allocation->name};
    hmput(guards, guard->serial, guard);
    any_was_added = true;
    if (allocation->kind != MEMORY_PINNED) guard_expect_any_kernel(allocation);
}

Guard *guard_of(const SoftAllocation *allocation) {
    return allocation && guards ? hmget(guards, allocation->serial) : NULL;
}

bool guards_exist(void) { return any_was_added; }

static void forget_serial(uint64_t *serials, uint64_t serial) {
    for (ptrdiff_t i = arrlen(serials) - 1; i >= 0; i--)
        if (serials[i] == serial) {
            arrdel(serials, i);
            return;
        }
}

void guard_expect_any_kernel(const SoftAllocation *allocation) {
    if (!guard_of(allocation)) return;
    uint64_t **serials = allocation->name ? &reachable_variables : &reachable_allocations;
    forget_serial(*serials, allocation->serial);
    arrput(*serials, allocation->serial);
}

static void free_guard_if_unused(Guard *guard) {
    if (!guard->allocation && !guard->users && !guard->loans) free(guard);
}

void guard_remove(const SoftAllocation *allocation) {
    Guard *guard = guard_of(allocation);
    if (!guard) return;
    open_all_pages(guard);
    (void)hmdel(guards, guard->serial);
    forget_serial(reachable_allocations, guard->serial);
    guard->allocation = NULL;
    free_guard_if_unused(guard);
}

// It takes no lock, since the threads that held them are gone.
void guards_remove_all(void) {
    for (ptrdiff_t i = 0; i < hmlen(guards); i++) {
        protect_pages(guards[i].value->closed, PROT_READ | PROT_WRITE);
        guards[i].value->allocation = NULL;
    }
    guards = NULL;
}

// ---- Work ----

static void note_hole(Guard *guard) {
    guard->holes++;
    if (!guard->is_listed) arrput(holed, guard->serial);
    guard->is_listed = true;
}

static void widen_closed_range(Guard *guard, ByteRun pages) {
    ByteRun *closed = &guard->closed;
    if (closed->end && (pages.start > closed->end || pages.end < closed->start)) note_hole(guard);
    *closed = closed->end ? (ByteRun){MIN(closed->start, pages.start), MAX(closed->end, pages.end)}
                          : pages;
}

static void close_pages(Guard *guard, ByteRun pages) {
    ByteRun before = guard->closed;
    if (pages.start >= before.start && pages.end <= before.end && !guard->holes && !page_was_forced)
        return;
    widen_closed_range(guard, pages);
    if (guard->loans || !guard_is_live(guard)) return;
    if (guard->holes > MOST_HOLES) pages = guard->closed;
    if (pages.start == guard->closed.start && pages.end == guard->closed.end) guard->holes = 0;
    if (pages.end - pages.start >= LARGE_BYTES && !guard->allocation->registered)
        madvise(pointer_to(pages.start), pages.end - pages.start, MADV_DONTNEED);
    protect_pages(pages, PROT_NONE);
}

static bool is_user_of(const Activity *work, const Guard *guard) {
    arreach(own, work->guards) if (*own == guard) return true;
    return false;
}

static void close_guard_for(Activity *work, Guard *guard, ByteRun bytes) {
    if (!guard) return;
    ByteRun pages = byte_run_within(pages_around(bytes), guard->pages);
    if (pages.start >= pages.end) return;
    if (!is_user_of(work, guard)) arrput(work->guards, guard), guard->users++;
    close_pages(guard, pages);
}

void guard_close_for(Activity *work, const SoftAllocation *allocation, ByteRun bytes) {
    close_guard_for(work, guard_of(allocation), bytes);
}

static void close_latest_for(Activity *kernel, const uint64_t *serials) {
    for (size_t back = 1; guards && back <= MOST_REACHABLE && back <= arrlenu(serials); back++) {
        Guard *guard = hmget(guards, serials[arrlenu(serials) - back]);
        if (guard && !is_user_of(kernel, guard)) close_guard_for(kernel, guard, guard->pages);
    }
}

void guards_close_for_any_kernel(Activity *kernel) {
    close_latest_for(kernel, reachable_variables);
    close_latest_for(kernel, reachable_allocations);
}

bool guard_is_closed_for(const Activity *work, const SoftAllocation *allocation) {
    return !allocation->registered && is_user_of(work, guard_of(allocation));
}

void guards_open_after(Activity *work) {
    arreach(entry, work->guards) {
        Guard *guard = *entry;
        if (--guard->users) continue;
        open_all_pages(guard);
        guard->closed = (ByteRun){0};
        guard->holes = 0;
        free_guard_if_unused(guard);
    }
    arrfree(work->guards);
}

// ---- The host ----

bool guard_is_on_watch(const Guard *guard) { return guard->users && !guard->loans; }

bool guard_open_pages(Guard *guard, ByteRun pages, bool for_writing) {
    pages = byte_run_within(pages, guard->closed);
    if (!guard->holes || pages.start != guard->last_hole_end) note_hole(guard);
    guard->last_hole_end = pages.end;
    if (guard->holes <= MOST_HOLES &&
        protect_pages(pages, PROT_READ | (for_writing ? PROT_WRITE : 0)))
        return true;
    open_all_pages(guard);
    return false;
}

bool guard_open_briefly(uint64_t page) {
    return protect_pages((ByteRun){page, page + SOFT_PAGE_BYTES}, PROT_READ | PROT_WRITE);
}

void guard_close_again(Guard *guard, uint64_t page) {
    if (guard_is_on_watch(guard) && page >= guard->closed.start && page < guard->closed.end)
        protect_pages((ByteRun){page, page + SOFT_PAGE_BYTES}, PROT_NONE);
}

void guards_close_holes(void) {
    arreach(serial, holed) {
        Guard *guard = guards ? hmget(guards, *serial) : NULL;
        if (!guard) continue;
        if (guard->holes) close_pages(guard, guard->closed);
        guard->is_listed = false;
    }
    arrfree(holed);
}

bool guard_force_page(uint64_t page) {
    page_was_forced = true;
    return guard_open_briefly(page);
}

void guard_lend(Guard *guard) {
    if (!guard->loans++) open_all_pages(guard);
}

void guard_take_back(Guard *guard) {
    if (--guard->loans) return;
    if (guard_is_live(guard)) protect_pages(guard->closed, PROT_NONE);
    guard->holes = 0;
    free_guard_if_unused(guard);
}
