// The account of the host memory behind allocations.
//
// An allocation takes memory only where it is touched, so Linux's figures do not show what has been
// granted and may yet be touched. The account does: each grant is a promise of host memory. All
// functions are safe across threads, and keep errno.
#pragma once

#include "soft/memory.h"
#include "soft/memory/host_limits.h"

typedef struct {
    uint64_t capacity; // what all promises may come to. A reserve is kept beyond it.
    uint64_t room;     // what is not promised yet
    HostLimit limit;   // which sets them
} Backing;

// What an allocation of that size takes once all of it is touched, but for a shadow.
uint64_t backing_cost(uint64_t bytes);

// Whether that much more can be promised. Most calls read no file.
bool backing_has_room(uint64_t bytes);
// Exact, at a system call for each allocation.
Backing backing_measure(void);
// Sets the allocation's promise, whether or not there is room. After one of 0, what the allocation
// holds counts as about to be given back.
void backing_promise(SoftAllocation *allocation, uint64_t bytes);

// What can still be mapped for allocations on a device, touched or not, or HOST_UNLIMITED.
uint64_t backing_mappable_bytes(void);
// What can be touched, promised or not, before half of the reserve is gone.
uint64_t backing_bytes_until_exhausted(void);
// What the allocation and its shadow hold now. It must not be freed meanwhile.
uint64_t backing_resident_bytes(const SoftAllocation *allocation);
