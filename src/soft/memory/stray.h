// Says what a global address is that lies in none of a kernel's allocations.
#pragma once

#include "soft/check.h"

// Writes a clause such as "which is in no allocation (a null pointer?)" about an access of `bytes`.
// False if there is nothing better to say than where it lies from soft_find_near's allocation.
// `namer` may be NULL.
bool stray_describe(const SoftLaunch *launch, uint64_t address, unsigned bytes,
                    AllocationNamer *namer, char *text, size_t size);
