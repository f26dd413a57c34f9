// What fresh memory holds under a seeded schedule.
#pragma once

#include <stddef.h>
#include <stdint.h>

// No byte is 0, and each aligned word is large as an integer, a float or half of a double, so that
// garbage shows in a sum. None is NaN or infinite.
void garbage_fill(void *memory, size_t bytes, uint64_t seed);
