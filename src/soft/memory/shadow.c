// What has been written, for the checker: an allocation's shadow has a byte for each of its bytes.
#include <string.h>
#include <sys/mman.h>

#include "soft/check.h"

void check_track(SoftAllocation *allocation) {
    if (allocation->shadow) return;
    // Like the bytes themselves, it takes memory only where it is touched.
    void *shadow = mmap(NULL, allocation->bytes + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shadow != MAP_FAILED) allocation->shadow = shadow;
}

static uint8_t *shadow_of(uint64_t address, uint64_t bytes) {
    const SoftAllocation *allocation = soft_find(address);
    if (!allocation || !allocation->shadow) return NULL;
    uint64_t offset = address - allocation->address;
    return bytes <= allocation->bytes - offset ? (uint8_t *)allocation->shadow + offset : NULL;
}

static void set_shadow(uint64_t address, uint64_t bytes, bool written) {
    uint8_t *shadow = shadow_of(address, bytes);
    if (shadow) memset(shadow, written, bytes);
}

void check_written(uint64_t address, uint64_t bytes) { set_shadow(address, bytes, true); }
void check_forget(uint64_t address, uint64_t bytes) { set_shadow(address, bytes, false); }

uint64_t check_count_unwritten(uint64_t address, uint64_t bytes, uint64_t *first) {
    const uint8_t *shadow = shadow_of(address, bytes);
    uint64_t count = 0;
    for (uint64_t i = 0; shadow && i < bytes; i++)
        if (!shadow[i] && !count++) *first = address + i;
    return count;
}

void check_set_freed(SoftAllocation *allocation, bool freed) {
    allocation->freed = freed;
    if (freed && allocation->shadow)
        madvise(allocation->shadow, allocation->bytes + 1, MADV_DONTNEED);
}

void check_copied(uint64_t to, uint64_t from, uint64_t bytes) {
    uint8_t *target = shadow_of(to, bytes), *source = shadow_of(from, bytes);
    if (target && source)
        memmove(target, source, bytes);
    else
        check_written(to, bytes);
}
