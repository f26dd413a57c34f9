// Where each page of a managed allocation would be, and the records of the pages that move.
#include "device/watch/residency.h"

#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/platform.h"
#include "record/spool.h"

// The driver moves at most 2 MiB at once.
enum { LONGEST_MIGRATION = (2 << 20) / SOFT_PAGE_BYTES };

static struct {
    const SoftAllocation *key;
    Residency *value;
} * residencies;

static const PageAdvice NO_ADVICE = {.preferred = PLACE_NOWHERE, .last_prefetch = PLACE_NOWHERE};

static const PageAdvice *advice_on(const Residency *residency, size_t page) {
    return residency->advice ? &residency->advice[page] : &NO_ADVICE;
}

Residency *residency_new(SoftAllocation *allocation) {
    size_t pages = (allocation->bytes + SOFT_PAGE_BYTES - 1) / SOFT_PAGE_BYTES;
    Residency *residency = xmalloc(sizeof *residency + pages);
    *residency = (Residency){.allocation = allocation, .page_count = pages};
    memset(residency->places, PLACE_NOWHERE, pages);
    hmput(residencies, allocation, residency);
    return residency;
}

void residency_free(Residency *residency) {
    (void)hmdel(residencies, residency->allocation);
    free(residency->advice);
    free(residency);
}

Residency *residency_of(const SoftAllocation *allocation) { return hmget(residencies, allocation); }

Residency *residency_of_range(MemoryRange range, size_t *first, size_t *end) {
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

// Read-mostly pages are copied, so the host keeps them.
bool residency_is_away(const Residency *residency, size_t page) {
    int place = (int)residency->places[page];
    return place == PLACE_NOWHERE ||
           (place != PLACE_HOST && !advice_on(residency, page)->read_mostly);
}

void residency_note_written(MemoryRange range) {
    size_t page, end;
    Residency *residency = residency_of_range(range, &page, &end);
    for (; residency && page < end; page++)
        if (residency->places[page] == PLACE_NOWHERE)
            residency->places[page] = (int8_t)range.device;
}

static Status refuse_unmanaged_range(MemoryRange range) {
    const SoftAllocation *allocation = soft_find(range.address);
    if (!residency_of(allocation))
        return INVALID("allocate it with cudaMallocManaged.",
                       "the pointer is not to managed memory");
    return INVALID("make the size and the allocation agree; both are in bytes.",
                   "%s bytes from offset %s do not fit in %s", units_count(range.bytes).text,
                   units_count(range.address - allocation->address).text,
                   allocation_name(allocation).text);
}

Status residency_advice(MemoryRange range, PageAdvice **first, size_t *page_count) {
    size_t start, end;
    Residency *residency = residency_of_range(range, &start, &end);
    if (!residency || !soft_host_pointer(range.address, range.bytes))
        return refuse_unmanaged_range(range);
    if (!residency->advice) {
        residency->advice = xcalloc(residency->page_count + 1, sizeof(PageAdvice));
        for (size_t page = 0; page < residency->page_count; page++)
            residency->advice[page] = NO_ADVICE;
    }
    *first = residency->advice + start;
    *page_count = end - start;
    return STATUS_OK;
}

Time moved_pages_record(MovedPages *moved, Time start, double rate, bool recorded) {
    arreach(run, moved->runs) {
        run->start = start;
        run->end = start += (Time)bytes_ns((double)run->amount, rate);
        if (recorded) spool_put(run);
    }
    arrfree(moved->runs);
    *moved = (MovedPages){0};
    return start;
}

void migration_finish(Migration *move) {
    if (!move->count) return;
    Managed run = {.address = move->residency->allocation->address + move->first * SOFT_PAGE_BYTES,
                   .amount = (int64_t)(move->count * SOFT_PAGE_BYTES),
                   .device = (uint32_t)(move->to == PLACE_HOST ? move->from : move->to),
                   .correlation = move->correlation,
                   .kind = move->to == PLACE_HOST     ? MANAGED_DTOH
                           : move->from == PLACE_HOST ? MANAGED_HTOD
                                                      : MANAGED_DTOD,
                   .cause = move->cause};
    arrput(move->moved->runs, run);
    move->moved->bytes += (uint64_t)run.amount;
    move->count = 0;
}

// Memory that is mapped where it prefers to be is used from there.
static bool advice_keeps_page(const PageAdvice *advice, int place, int user) {
    return advice->accessed_by >> (user + 1) & 1 ||
           (advice->preferred == PLACE_HOST && place == PLACE_HOST);
}

void migration_move_page(Migration *move, size_t page) {
    int8_t *place = &move->residency->places[page];
    int from = (int)*place;
    if (from == move->to) return;
    if (from != PLACE_NOWHERE && move->cause == CAUSE_FAULT &&
        advice_keeps_page(advice_on(move->residency, page), from, move->to))
        return;
    *place = (int8_t)move->to;
    move->residency->on_host += (size_t)((move->to == PLACE_HOST) - (from == PLACE_HOST));
    if (from == PLACE_NOWHERE) {
        move->moved->new_bytes += SOFT_PAGE_BYTES;
        return;
    }
    if (from != move->from || page != move->first + move->count || move->count == LONGEST_MIGRATION)
        migration_finish(move);
    if (!move->count++) move->from = from, move->first = page;
}
