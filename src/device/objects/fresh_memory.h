// Under a seeded schedule, memory that the program has just been given holds garbage.
#pragma once

#include "soft/memory.h"

// Does nothing without a schedule. To the checker, the bytes stay unwritten. Garbage takes the
// host's memory, so a huge allocation gets it only at its ends.
void fresh_memory_fill(const SoftAllocation *allocation);
