// The memory that kernels can reach: one address space for the process, shared by all devices.
//
// A device address is never mapped in the host, so host code that follows one gets SIGSEGV, as on
// hardware; its bytes are at `host`. Managed and pinned memory is at the same address on both
// sides. All functions are safe across threads.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "record/record.h"

// The unit in which managed memory moves.
enum { SOFT_PAGE_BYTES = 4096 };

// The struct outlives soft_free, marked `freed`, until SOFT_FREED_KEPT later frees have passed.
enum { SOFT_FREED_KEPT = 1 << 14 };
typedef struct SoftAllocation {
    uint64_t address, bytes;
    uint8_t *host; // where the bytes are. Zero at first.
    MemoryKind kind;
    int device;
    uint64_t serial;  // 1 for the first allocation of the process
    const char *name; // of a variable, else NULL
    bool freed;
    bool registered; // the program's own memory, from soft_register or soft_place
    bool is_part;    // of a reservation, which owns its bytes
    bool constant;   // a __constant__ variable
    // Managed memory: a byte for each page, which a kernel's access sets to 1. The caller of
    // soft_launch reads and clears them. While `touched` is false, an access first calls
    // `before_touch`, if there is one, which sets it. Clear it before the pages.
    atomic_uchar *touched_pages;
    void (*before_touch)(struct SoftAllocation *allocation);
    atomic_bool touched;
    void *owner;  // the caller's, to use as it likes
    void *shadow; // the checker's: a mapping of soft_shadow_bytes, released along with the bytes
    // The host memory that is kept for it, if `accounted`: see memory/backing.h, which owns both.
    uint64_t promised;
    bool accounted;
} SoftAllocation;

static inline uint64_t soft_shadow_bytes(const SoftAllocation *allocation) {
    return allocation->bytes / 8 + 2 * sizeof(uint64_t);
}

// Aligned to a page. NULL if it cannot be mapped. `bytes` may be 0.
SoftAllocation *soft_allocate(MemoryKind kind, int device, uint64_t bytes);
// Lets kernels reach the program's own memory. NULL if that overlaps a live allocation.
SoftAllocation *soft_register(void *host, uint64_t bytes, int device);
// The same with an address of the caller's choice, as another process had it. It has no margin.
SoftAllocation *soft_place(MemoryKind kind, int device, uint64_t address, void *host,
                           uint64_t bytes);
// Device addresses and host bytes as for soft_allocate, which no kernel reaches and no search
// finds, but through the parts that are opened.
SoftAllocation *soft_reserve(uint64_t bytes);
// A live allocation, to be given to soft_free. Parts lie at least 128 KiB apart.
SoftAllocation *soft_open_part(const SoftAllocation *reservation, uint64_t address, uint64_t bytes,
                               int device);
// Due once its parts are freed, and no kernel that used them is running.
void soft_unreserve(SoftAllocation *reservation);
// For managed or pinned memory that is mapped as shared, before any kernel uses it: moves `host` to
// a second mapping of the same pages, so that those at `address` can be protected. False if there
// is no room.
bool soft_map_again(SoftAllocation *allocation);
// Also undoes soft_register. The bytes stay until no kernel is running.
void soft_free(SoftAllocation *allocation);

// The live allocation that holds the address (or starts at it, if empty), or NULL.
SoftAllocation *soft_find(uint64_t address);
// For messages: the allocation, live or freed, that holds the address or lies nearest to it within
// a few MiB, or NULL.
SoftAllocation *soft_find_near(uint64_t address);
// Where a range's bytes are, or NULL unless one live allocation holds them all.
void *soft_host_pointer(uint64_t address, uint64_t bytes);
// Whether the address is in the range kept for device memory. Safe in a signal handler.
bool soft_is_device_address(uint64_t address);

// The live allocations in order of address, as a vector (base/vec.h) that the caller frees.
SoftAllocation **soft_allocations(void);
