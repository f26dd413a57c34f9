// GPU code as a program hands it to the driver: PTX text, a cubin, or a fat binary that may be in
// nvcc's wrapper.
#pragma once

#include "base/file.h"

// All of its bytes; none for a wrapper, which only points to those of the program's file. False if
// it is no such code.
bool loaded_code_extent(const void *code, Bytes *bytes);

// What a GPU (90, say) takes of it, as a cubin with its PTX added: see cubin_ptx.h. Empty if it has
// no PTX. The caller frees the data.
Bytes loaded_code_with_ptx(const void *code, int gpu);
