// Random kernels that have no race, for small_open.
#pragma once

#include <stdint.h>

// Buffer a takes the results and b is only read. Both need this size, for at most so many threads.
enum { RANDOM_KERNEL_THREADS = 4096, RANDOM_KERNEL_BYTES = 1 << 20 };

// A number below `count`, from a generator's state.
uint32_t random_below(uint64_t *state, uint32_t count);
// The body, as a string that the caller frees.
char *random_kernel(uint64_t seed);
