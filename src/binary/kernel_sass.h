// A kernel's machine code, each instruction with the line of PTX that it came from.
#pragma once

#include "base/file.h"
#include "gpu/sass.h"

// Whether the cubin has the tables of -lineinfo or -G, and they are about this PTX text.
bool cubin_maps_to_ptx(Bytes cubin, const char *ptx);

// A vector, which the caller frees: the kernel and the routines that lie in its section. NULL if
// the cubin lacks the kernel or its lines.
SassInstruction *kernel_sass_read(Bytes cubin, const char *kernel);
