// Tells a stray global address by its likely origin: a null pointer, the host's memory, or an index
// of 32 bits that has wrapped.
#include "soft/memory/stray.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vec.h"

// An index that wraps moves an address by this many elements.
#define LAP (INT64_C(1) << 32)
enum { NULL_BYTES = 1 << 20, LARGEST_ELEMENT = 4096, SLIGHTLY_BEFORE = 1 << 20 };

typedef struct {
    const SoftAllocation *allocation; // NULL if no index has wrapped
    int64_t element_bytes, offset;    // the offset that was meant
    bool is_signed;
} IndexWrap;

// Whether indexing `base`, in `allocation`, with elements of that size can have given the address.
// A signed index that overflows falls a lap short of a place in the allocation; an unsigned one
// that goes below 0 lands a lap beyond a place at or shortly before it.
static IndexWrap wrap_by_element_size(const SoftAllocation *allocation, uint64_t base,
                                      uint64_t address, int64_t element_bytes) {
    int64_t distance = (int64_t)(address - base), lap = LAP * element_bytes;
    bool is_signed = distance < 0;
    if (distance < -lap / 2 || distance >= lap || (!is_signed && distance < lap / 2))
        return (IndexWrap){0};
    int64_t offset = (int64_t)(address - allocation->address) + (is_signed ? lap : -lap);
    int64_t reach =
        allocation->bytes > SLIGHTLY_BEFORE ? (int64_t)allocation->bytes : SLIGHTLY_BEFORE;
    bool fits = offset < (int64_t)allocation->bytes && offset >= -reach;
    return (IndexWrap){fits ? allocation : NULL, element_bytes, offset, is_signed};
}

// The element is what was accessed, or a byte, or else a struct of which that is a member.
static IndexWrap wrap_from_base(const SoftAllocation *allocation, uint64_t base, uint64_t address,
                                unsigned bytes, int64_t largest) {
    IndexWrap wrap = wrap_by_element_size(allocation, base, address, bytes);
    for (int64_t size = 1; !wrap.allocation && size <= largest; size++)
        if (size % bytes == 0 || bytes % size == 0)
            wrap = wrap_by_element_size(allocation, base, address, size);
    return wrap;
}

static bool is_host_memory(uint64_t address) {
    unsigned char resident;
    uint64_t page = address - address % (uint64_t)getpagesize();
    return !soft_is_device_address(address) && mincore((void *)(uintptr_t)page, 1, &resident) == 0;
}

typedef struct {
    IndexWrap wrap;
    bool from_host_pointer; // the address is at or shortly after one that the kernel was given
    bool near_is_given;
} StrayClues;

// Any aligned word of the parameters may be a pointer, be it a member of a struct.
static StrayClues find_clues_in_parameters(const SoftLaunch *launch, uint64_t address,
                                           unsigned bytes, const SoftAllocation *near) {
    StrayClues clues = {0};
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= launch->kernel->parameter_bytes; at += sizeof word) {
        memcpy(&word, (const char *)launch->parameters + at, sizeof word);
        const SoftAllocation *given = soft_find(word);
        if (near && word - near->address <= near->bytes) clues.near_is_given = true;
        if (given && !clues.wrap.allocation)
            clues.wrap = wrap_from_base(given, word, address, bytes, LARGEST_ELEMENT);
        if (!given && address - word < LAP / 2 && is_host_memory(word))
            clues.from_host_pointer = true;
    }
    return clues;
}

// For a pointer that the kernel read from memory. With so many candidates, only a signed index of
// the plainest elements is evidence enough.
static IndexWrap wrap_from_any_allocation(uint64_t address, unsigned bytes) {
    IndexWrap wrap = {0};
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        if (!wrap.allocation && address < (*entry)->address)
            wrap = wrap_from_base(*entry, (*entry)->address, address, bytes, 1);
    }
    arrfree(all);
    return wrap;
}

static void describe_wrap(const IndexWrap *wrap, AllocationNamer *namer, char *text, size_t size) {
    char name[256], elements[48] = "bytes";
    if (namer)
        namer(wrap->allocation, name, sizeof name);
    else
        snprintf(name, sizeof name, "an allocation of %s bytes",
                 units_count(wrap->allocation->bytes).text);
    if (wrap->element_bytes > 1)
        snprintf(elements, sizeof elements, "elements of %d bytes", (int)wrap->element_bytes);
    snprintf(text, size, "which is 2^32 %s %s offset %s%s of %s: %s", elements,
             wrap->is_signed ? "short of" : "beyond", wrap->offset < 0 ? "-" : "",
             units_count((uint64_t)llabs(wrap->offset)).text, name,
             wrap->is_signed ? "a 32-bit index has wrapped. Compute it as size_t or long long"
                             : "an unsigned 32-bit index has wrapped below 0. Test it before "
                               "subtracting, or use a signed type");
}

bool stray_describe(const SoftLaunch *launch, uint64_t address, unsigned bytes,
                    AllocationNamer *namer, char *text, size_t size) {
    const SoftAllocation *near = soft_find_near(address);
    StrayClues clues = find_clues_in_parameters(launch, address, bytes, near);
    if (clues.near_is_given) return false;
    bool in_near = near && address - near->address < near->bytes;
    bool on_host = !in_near && is_host_memory(address);
    if (!clues.wrap.allocation && !near) clues.wrap = wrap_from_any_allocation(address, bytes);
    if (clues.wrap.allocation && !(on_host && clues.from_host_pointer))
        describe_wrap(&clues.wrap, namer, text, size);
    else if (on_host && (!near || clues.from_host_pointer))
        snprintf(text, size, "which is host memory that CUDA did not allocate or register%s",
                 clues.from_host_pointer ? ": the kernel was given a host pointer" : "");
    else if (!near)
        snprintf(text, size, "which is in no allocation%s",
                 address < NULL_BYTES ? " (a null pointer?)" : "");
    else
        return false;
    return true;
}
