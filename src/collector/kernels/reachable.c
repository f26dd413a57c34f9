// Asks the driver about the words that could be addresses. All of CUDA's lie in this process's own
// mappings, which rule nearly all other words out.
#include "collector/kernels/reachable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "machine/driver_library.h"

// The driver gives each allocation whole units of this size.
enum { UNIT_BITS = 8, MOST_NO_POINTERS = 1 << 20 };

Reachable reachable_new(void) {
    Reachable reachable = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    AddressRange range;
    // NOLINTNEXTLINE(cert-err34-c): the kernel writes these
    while (maps && fscanf(maps, "%" SCNx64 "-%" SCNx64 "%*[^\n]", &range.start, &range.end) == 2)
        arrput(reachable.mapped, range);
    if (maps) fclose(maps);
    return reachable;
}

// The first range that ends after the address.
static size_t place_among_ranges(const AddressRange *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t high = arrlenu(ranges); low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool ranges_hold(const AddressRange *ranges, uint64_t address) {
    size_t place = place_among_ranges(ranges, address);
    return place < arrlenu(ranges) && ranges[place].start <= address;
}

// Of a range from cuMemAddressReserve, only the mappings that adjoin the address's own.
static AddressRange mapped_part_of(AddressRange reserved, uint64_t address) {
    CUdeviceptr base;
    size_t size;
    if (driver.cuMemGetAddressRange(&base, &size, address)) return reserved;
    AddressRange part = {base, base + size};
    while (part.start > reserved.start &&
           !driver.cuMemGetAddressRange(&base, &size, part.start - 1))
        part.start = base;
    while (part.end < reserved.end && !driver.cuMemGetAddressRange(&base, &size, part.end))
        part.end = base + size;
    return part;
}

static bool add_allocation_at(Reachable *reachable, uint64_t address) {
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    uint64_t type = 0, is_managed = 0, start = 0, size = 0;
    void *answers[] = {&type, &is_managed, &start, &size};
    if (driver.cuPointerGetAttributes(COUNT_OF(asked), asked, answers, address) || !type || !size)
        return false;
    AddressRange range = mapped_part_of((AddressRange){start, start + size}, address);
    if (address < range.start || address >= range.end) return false;
    size_t place = place_among_ranges(reachable->known, address);
    arrins(reachable->known, place, range);
    arrput(reachable->found, ((CapturedMemory){range.start, range.end - range.start,
                                               type == CU_MEMORYTYPE_HOST && !is_managed}));
    return true;
}

void reachable_search(Reachable *reachable, const void *bytes, size_t size) {
    const uint64_t lowest = UINT64_C(1) << 16, highest = UINT64_C(1) << 56;
    uint64_t word, last = 0;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word, last = word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        uint64_t unit = word >> UNIT_BITS;
        if (word < lowest || word >= highest || word == last ||
            !ranges_hold(reachable->mapped, word) || ranges_hold(reachable->known, word) ||
            hmgeti(reachable->no_pointers, unit) >= 0 || add_allocation_at(reachable, word))
            continue;
        if (hmlen(reachable->no_pointers) >= MOST_NO_POINTERS) hmfree(reachable->no_pointers);
        hmputs(reachable->no_pointers, ((__typeof__(*reachable->no_pointers)){unit}));
    }
}

bool reachable_holds(const Reachable *reachable, uint64_t address) {
    return ranges_hold(reachable->known, address);
}

void reachable_free(Reachable *reachable) {
    arrfree(reachable->found);
    arrfree(reachable->mapped);
    arrfree(reachable->known);
    hmfree(reachable->no_pointers);
}
