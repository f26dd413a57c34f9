// NVIDIA's libraries whose kernels reach the GPU through the driver, and the driver API itself. The
// software device has none of them, but for a few functions of the driver.
#pragma once

#include "binary/elf.h"

typedef struct {
    const char *name;
    const char *prefix;    // of its functions, before a capital letter
    const char *link_name; // as in -lNAME
    const char *telltale;  // a function that a file defines if the library is linked into it
} VendorLibrary;

// The library that a function of this name would be from, or NULL.
const VendorLibrary *vendor_library_of(const char *function);
// The library that the file is, or has linked in statically; or NULL.
const VendorLibrary *vendor_library_within(const Elf *elf);

// Says that `user` needs the library, with the remedy. Returns false.
bool vendor_refuse(const VendorLibrary *library, const char *user, Error *error);
