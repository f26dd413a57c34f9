// Finds the machine code that the modelled card would run for a kernel, with its PTX lines.
//
// That is the program's own cubin, if it is for that card and was built with -lineinfo. Otherwise
// ptxas makes one, as the card's driver would, and it is kept in the user's cache.
#pragma once

#include "device/objects/library_code.h"
#include "gpu/sass.h"

typedef struct {
    SassInstruction *sass; // a vector, which the caller frees; NULL if there is none
    CubinKernel needs;     // what ptxas found, if it was asked and its `registers` are not 0
} KernelCubin;

// Where the estimates will be the worse for what is missing, the user has had a notice.
KernelCubin kernel_cubin_find(CompiledCode *compiled, const char *kernel);
