// What a kernel can touch without a fault: an allocation and a margin around it.
//
// A GPU maps memory in large pages, so many programs stray a little and get away with it. They do
// here too; the checker is what holds them to the exact bounds.
#pragma once

#include "soft/memory.h"

enum { REACH_MARGIN = 16 * SOFT_PAGE_BYTES };

typedef struct {
    uint64_t start, bytes;
    uint8_t *host; // of `start`
    SoftAllocation *allocation;
} Reach;

// The size of the host's mapping behind an allocation, which starts REACH_MARGIN before its bytes.
uint64_t soft_mapped_bytes(MemoryKind kind, uint64_t bytes);

// All zero if nothing is there. It stays usable, even if freed, between reach_begin and reach_end.
Reach reach_find(uint64_t address);
void reach_begin(void);
void reach_end(void);

static inline bool reach_holds(const Reach *reach, uint64_t address, uint64_t bytes) {
    uint64_t offset = address - reach->start;
    return offset < reach->bytes && bytes <= reach->bytes - offset;
}
