// The state behind a kernel's printf, assert and malloc. All functions are safe across threads.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Writes what kernels have printed to stdout, and failed assertions to stderr. As with a GPU, that
// is due at each launch, synchronisation, blocking copy, stream callback and reset.
void soft_output_flush(void);

// Whether a kernel has called malloc, which fixes the heap's size.
bool heap_is_open(uint32_t context);
// Forgets what kernels have allocated in a context, and frees the heap: for cudaDeviceReset. The
// heap is a SoftAllocation that has a name and no owner.
void heap_reset(uint32_t context);

// A block from malloc. A freed one is remembered until its bytes are given out again.
typedef struct {
    uint64_t address, bytes;
    bool freed;
} HeapBlock;

// False unless the address is in some context's heap. Then `block` is the one that it is in or just
// past, or zero if there is none.
bool heap_find(uint64_t address, HeapBlock *block);
