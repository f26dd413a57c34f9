// NVIDIA's libraries whose kernels come only as machine code.
#pragma once

#include "binary/elf.h"

typedef struct {
    const char *name;
    const char *prefix;    // of its functions, before a capital letter
    const char *link_name; // as in -lNAME
    const char *telltale;  // a function that a file defines if the library is linked into it
    int refusal;           // its status that comes nearest to "not supported"
} VendorLibrary;

// The library that a function of this name would be from, or NULL.
const VendorLibrary *vendor_library_of(const char *function);
// Whether the file is one of those libraries, or a part of one.
bool vendor_library_is(const Elf *elf);

// A vector of the functions that the file has as such a library, or has linked in from one. It
// leaves out those that only give a version or the words for a status, but for cuBLAS's.
ElfSymbol *vendor_functions_within(const Elf *elf);
