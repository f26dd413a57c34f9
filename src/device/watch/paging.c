// Follows where each page of managed memory would be, and records the pages that would migrate.
//
// The device says which pages a kernel touched. For the host, protecting the pages would make
// system calls on them fail, so they are shared memory instead: those that are away are dropped
// from the page table, which keeps their bytes, and /proc/self/pagemap later tells which came back.
// Linux maps 64 KiB around a read, which is also the least that the driver moves.
#include "device/watch/paging.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/watch/shared_pages.h"
#include "record/spool.h"

// A page's place is a device, or one of these.
enum { HOST = cudaCpuDeviceId, NOWHERE = cudaInvalidDeviceId };
// The driver moves at most 2 MiB at once.
enum { LONGEST_MIGRATION = (2 << 20) / SOFT_PAGE_BYTES };
enum { MANY_ALLOCATIONS = 16, FEW_PAGES = 16 };

typedef struct {
    SoftAllocation *allocation;
    Advice *advice; // for each page; NULL until there is any
    bool followed, watched;
    uint32_t watched_since; // the call after which the host went on
    size_t page_count, on_host;
    int8_t places[];
} Residency;

static struct {
    const SoftAllocation *key;
    Residency *value;
} * residencies;

#define EACH_FOLLOWED(residency)                                                             \
    for (ptrdiff_t i_ = 0; i_ < hmlen(residencies); i_++)                                    \
        for (Residency *residency = residencies[i_].value; residency && residency->followed; \
             residency = NULL)

static const Advice NO_ADVICE = {.preferred = NOWHERE, .last_prefetch = NOWHERE};

static const Advice *advice_on(const Residency *residency, size_t page) {
    return residency->advice ? &residency->advice[page] : &NO_ADVICE;
}

// Pages that are moving together.
typedef struct {
    Residency *residency;
    int to;
    MigrationCause cause;
    uint32_t correlation;
    bool recorded;
    int from;
    size_t first, count;
} Migration;

static void finish(Migration *move) {
    if (move->count && move->recorded)
        spool_put(&(Managed){.start = TIME_UNKNOWN,
                             .end = TIME_UNKNOWN,
                             .address = move->residency->allocation->address +
                                        move->first * SOFT_PAGE_BYTES,
                             .amount = (int64_t)(move->count * SOFT_PAGE_BYTES),
                             .device = (uint32_t)(move->to == HOST ? move->from : move->to),
                             .correlation = move->correlation,
                             .kind = move->to == HOST     ? MANAGED_DTOH
                                     : move->from == HOST ? MANAGED_HTOD
                                                          : MANAGED_DTOD,
                             .cause = move->cause});
    move->count = 0;
}

// Memory that is mapped where it prefers to be is used from there.
static bool stays(const Advice *advice, int place, int user) {
    return advice->accessed_by >> (user + 1) & 1 || (advice->preferred == HOST && place == HOST);
}

static void move_page(Migration *move, size_t page) {
    int8_t *place = &move->residency->places[page];
    int from = (int)*place;
    if (from == move->to) return;
    if (from != NOWHERE && move->cause == CAUSE_FAULT &&
        stays(advice_on(move->residency, page), from, move->to))
        return;
    *place = (int8_t)move->to;
    move->residency->on_host += (size_t)((move->to == HOST) - (from == HOST));
    if (from == NOWHERE) return;
    if (from != move->from || page != move->first + move->count || move->count == LONGEST_MIGRATION)
        finish(move);
    if (!move->count++) move->from = from, move->first = page;
}

// The pages of a range, as far as its allocation goes. NULL if it is not managed memory.
static Residency *pages_of(MemoryRange range, size_t *first, size_t *end) {
    if (!hmlen(residencies)) return NULL;
    const SoftAllocation *allocation = soft_find(range.address);
    Residency *residency = hmget(residencies, allocation);
    if (!residency) return NULL;
    uint64_t offset = range.address - allocation->address;
    *first = offset / SOFT_PAGE_BYTES;
    *end = (offset + range.bytes + SOFT_PAGE_BYTES - 1) / SOFT_PAGE_BYTES;
    if (*end > residency->page_count) *end = residency->page_count;
    return residency;
}

Advice *managed_advice(MemoryRange range, size_t *page_count) {
    size_t first, end;
    Residency *residency = pages_of(range, &first, &end);
    if (!residency || !soft_host_pointer(range.address, range.bytes)) return NULL;
    if (!residency->advice) {
        residency->advice = xcalloc(residency->page_count + 1, sizeof(Advice));
        for (size_t page = 0; page < residency->page_count; page++)
            residency->advice[page] = NO_ADVICE;
    }
    *page_count = end - first;
    return residency->advice + first;
}

// ---- The host ----

// Read-mostly pages are copied, so the host keeps them.
static bool is_away(const Residency *residency, size_t page) {
    int place = (int)residency->places[page];
    return place == NOWHERE || (place != HOST && !advice_on(residency, page)->read_mostly);
}

static uint8_t *page_at(const Residency *residency, size_t page) {
    return residency->allocation->host + page * SOFT_PAGE_BYTES;
}

// There may be thousands of small allocations, and asking about one is cheaper than dropping it.
static bool may_have_mapped_pages(const Residency *residency, Pagemap *pagemap) {
    if (hmlen(residencies) < MANY_ALLOCATIONS || residency->page_count > FEW_PAGES) return true;
    for (size_t page = 0; page < residency->page_count; page++)
        if (pagemap_has(pagemap, page_at(residency, page))) return true;
    return false;
}

static void drop_away_pages(const Residency *residency) {
    for (size_t first = 0, end = 0; first < residency->page_count; first = ++end) {
        while (end < residency->page_count && is_away(residency, end)) end++;
        if (end > first)
            madvise(page_at(residency, first), (end - first) * SOFT_PAGE_BYTES, MADV_DONTNEED);
    }
}

static void start_watch(Residency *residency) {
    residency->watched = true;
    residency->watched_since = this_thread.call.correlation;
}

void managed_watch_host(void) {
    if (!hmlen(residencies)) return;
    Pagemap pagemap = {0};
    EACH_FOLLOWED(residency) {
        if (residency->watched || residency->on_host == residency->page_count) continue;
        start_watch(residency);
        if (may_have_mapped_pages(residency, &pagemap)) drop_away_pages(residency);
    }
    pagemap_close(&pagemap);
}

void managed_adopt(SoftAllocation *allocation) {
    size_t pages = (allocation->bytes + SOFT_PAGE_BYTES - 1) / SOFT_PAGE_BYTES;
    Residency *residency = xmalloc(sizeof *residency + pages);
    *residency = (Residency){.allocation = allocation, .page_count = pages};
    memset(residency->places, NOWHERE, pages);
    hmput(residencies, allocation, residency);
    if (!runtime.records_managed) return;
    if ((residency->followed = shared_pages_take(allocation)))
        drop_away_pages(residency), start_watch(residency);
    else
        notice_once(NOTICE_WARNING, "Some managed memory's migrations are not counted: the process "
                                    "has no room for another mapping.");
}

static void read_host_touches(Residency *residency, Pagemap *pagemap) {
    if (!residency->watched) return;
    residency->watched = false;
    Migration move = {residency, HOST, CAUSE_FAULT, residency->watched_since,
                      .recorded = runtime.recording};
    for (size_t page = 0; page < residency->page_count; page++)
        if (is_away(residency, page) && pagemap_has(pagemap, page_at(residency, page)))
            move_page(&move, page);
    finish(&move);
    if (pagemap->failed)
        notice_once(NOTICE_WARNING, "The host's use of managed memory is not counted: that takes "
                                    "/proc/self/pagemap and pages of 4 KiB.");
}

static void note_host_touches(Residency *residency) {
    Pagemap pagemap = {0};
    read_host_touches(residency, &pagemap);
    pagemap_close(&pagemap);
}

void managed_note_host_touches(void) {
    if (!hmlen(residencies)) return;
    Pagemap pagemap = {0};
    EACH_FOLLOWED(residency) read_host_touches(residency, &pagemap);
    pagemap_close(&pagemap);
}

void managed_forget(SoftAllocation *allocation) {
    Residency *residency = hmget(residencies, allocation);
    if (!residency) return;
    (void)hmdel(residencies, allocation);
    note_host_touches(residency);
    if (residency->followed) shared_pages_give_up(allocation);
    free(residency->advice);
    free(residency);
}

// ---- The devices ----

void managed_note_kernel_touches(const Origin *origin) {
    EACH_FOLLOWED(residency) {
        SoftAllocation *allocation = residency->allocation;
        if (!allocation->touched || !atomic_exchange(&allocation->touched, false)) continue;
        Migration move = {residency, origin->context->device, CAUSE_FAULT, origin->correlation,
                          .recorded = origin->recorded};
        for (size_t page = 0; page < residency->page_count; page++) {
            if (!atomic_load_explicit(&allocation->touched_pages[page], memory_order_relaxed))
                continue;
            atomic_store_explicit(&allocation->touched_pages[page], 0, memory_order_relaxed);
            move_page(&move, page);
        }
        finish(&move);
    }
}

void managed_note_written(MemoryRange range) {
    size_t page, end;
    Residency *residency = pages_of(range, &page, &end);
    for (; residency && page < end; page++)
        if (residency->places[page] == NOWHERE) residency->places[page] = (int8_t)range.device;
}

void managed_prefetch(const MemoryRange *range, const Origin *origin) {
    size_t page, end;
    Residency *residency = pages_of(*range, &page, &end);
    if (!residency || !residency->followed) return;
    note_host_touches(residency);
    Migration move = {residency, range->device, CAUSE_PREFETCH, origin->correlation,
                      .recorded = origin->recorded};
    for (; page < end; page++) move_page(&move, page);
    finish(&move);
}
