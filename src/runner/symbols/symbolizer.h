// Addresses in a host ELF file to functions and source lines, through binutils' addr2line.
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
// It is shorter, or empty, if addr2line is missing or cannot read the file.
SourceFrame **symbolize(const char *module, const uint64_t *addresses, Arena *arena);
