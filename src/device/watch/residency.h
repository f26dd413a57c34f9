// Where each page of a managed allocation would be, and the records of the pages that move.
#pragma once

#include "device/objects/graph_memory.h"

// A page's place is a device, or one of these.
enum { PLACE_HOST = cudaCpuDeviceId, PLACE_NOWHERE = cudaInvalidDeviceId };

// What cudaMemAdvise and cudaMemPrefetchAsync have said of a page.
typedef struct {
    uint32_t accessed_by;            // bit 0 for the host, and then one for each device
    int8_t preferred, last_prefetch; // a device, cudaCpuDeviceId or cudaInvalidDeviceId
    bool read_mostly;
} PageAdvice;

typedef struct {
    SoftAllocation *allocation;
    PageAdvice *advice; // for each page; NULL until there is any
    // paging.c's.
    bool followed, watched, is_read_silently;
    uint32_t watched_since; // the call after which the host went on
    Time watched_from;      // and the time of that
    uint64_t watch_number;

    size_t page_count, on_host;
    int8_t places[];
} Residency;

// All its pages start nowhere.
Residency *residency_new(SoftAllocation *allocation);
void residency_free(Residency *residency);
// NULL unless it is managed memory. Takes NULL.
Residency *residency_of(const SoftAllocation *allocation);
// The pages of a range, as far as its allocation goes. NULL if it is not managed memory.
Residency *residency_of_range(MemoryRange range, size_t *first, size_t *end);

// Whether the host would fault on the page.
bool residency_is_away(const Residency *residency, size_t page);
// Pages that had no place yet are on the range's device: a copy or a fill has written them.
void residency_note_written(MemoryRange range);
// The advice of each page that the range touches. Fails unless it lies in one managed allocation.
Status residency_advice(MemoryRange range, PageAdvice **first, size_t *page_count);

typedef struct {
    uint64_t address, serial; // of the allocation, which may have been freed since
    size_t first, end;
} PageRun;

// The pages that some work moves. It starts zeroed.
typedef struct MovedPages {
    PageRun *used;      // a vector: see paging_move_used
    Managed *runs;      // a vector: those that have moved, with no times yet
    uint64_t bytes;     // of those
    uint64_t new_bytes; // that had no place before
} MovedPages;

// Empties it. The runs follow each other from `start`, at so many bytes a second, and this returns
// their end.
Time moved_pages_record(MovedPages *moved, Time start, double rate, bool recorded);

// Pages that are moving together. Set the first five, move each page, and then finish it.
typedef struct {
    Residency *residency;
    int to;
    MigrationCause cause;
    uint32_t correlation;
    MovedPages *moved;
    int from;
    size_t first, count;
} Migration;

// Unless it is there already, or advice keeps it where it is.
void migration_move_page(Migration *move, size_t page);
void migration_finish(Migration *move);
