// Addresses in a host ELF file to functions and source lines.
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *function; // its symbol, or NULL
    const char *file;     // NULL if the file was built without -g
    uint32_t line;
} SourceFrame;

// A vector with, for each of a vector of addresses, a vector of its frames: the function at that
// address and those that it was inlined into. The caller frees them all; strings go in the arena.
// It is empty if the file cannot be read.
SourceFrame **symbolize(const char *module, const uint64_t *addresses, Arena *arena);
