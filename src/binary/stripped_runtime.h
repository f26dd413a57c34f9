// Finds the functions of a CUDA runtime that is linked statically into a stripped file.
#pragma once

#include "binary/elf.h"

typedef struct {
    const char *name; // points into the file
    uint64_t address;
} NamedAddress;

// A vector, which the caller frees; NULL if the file has no runtime. It lacks the functions that
// register kernels, so it serves only a file that has none.
NamedAddress *stripped_runtime_functions(const Elf *elf);
