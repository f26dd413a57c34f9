// What the table of allocations offers to the rest of this folder.
#pragma once

#include "soft/memory.h"

// Calls `visit` for each live allocation. None is made or freed meanwhile.
void allocations_visit(void (*visit)(const SoftAllocation *allocation, void *context),
                       void *context);
// The device addresses that no live allocation takes. The first call reserves the range.
uint64_t allocations_addresses_left(void);
