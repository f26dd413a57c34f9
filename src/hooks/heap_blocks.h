// Where the blocks of the C library's heap begin and end, to the byte. Nothing is known of a
// program that has another allocator, or that of a sanitizer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// One of these is due at load. After the first, new blocks are noted.
void heap_blocks_follow(void);
void heap_blocks_ignore(void);

typedef struct {
    uint64_t address, bytes; // as they were asked for
    bool owns_its_pages;     // it has a mapping to itself
} NotedBlock;

// The block that holds the range's first byte and ends within the range, or with it. It takes time
// in step with the range, and with the block if there is one.
bool heap_block_ending_in(uint64_t address, uint64_t bytes, NotedBlock *block);
