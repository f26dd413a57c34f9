// A kernel's side of the device heap; services.h has the host's. Both are safe across threads.
#pragma once

#include "soft/soft.h"

// A block for each bit of `lanes`, with no other warp's between them. An address is 0 if there is
// no room. The first call gives the launch's context its heap.
void heap_allocate(const SoftLaunch *launch, uint32_t lanes, const uint64_t *sizes,
                   uint64_t *addresses);
// NULL, or what is wrong with the address: "was freed before".
const char *heap_release(uint32_t context, uint64_t address);
