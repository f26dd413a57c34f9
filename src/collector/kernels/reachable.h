// The allocations that a kernel can reach: any word that is an address in one counts as a pointer.
#pragma once

#include "record/capture.h"

typedef struct {
    uint64_t start, end;
} AddressRange;

typedef struct {
    CapturedMemory *found; // a vector, in the order of finding
    // The rest is private.
    AddressRange *mapped, *known; // vectors, in order of address
    struct {
        uint64_t key;
    } * no_pointers;
} Reachable;

Reachable reachable_new(void);
// Adds to `found`. The bytes are aligned as they are on the device.
void reachable_search(Reachable *reachable, const void *bytes, size_t size);
bool reachable_holds(const Reachable *reachable, uint64_t address);
void reachable_free(Reachable *reachable);
