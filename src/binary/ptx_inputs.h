// The PTX in what a program gives a linker: PTX text, a cubin, a fat binary, or an object file or
// an archive with fat binaries in it.
#pragma once

#include "base/file.h"

typedef struct {
    char **texts;          // a vector; the caller frees it and each of them
    bool is_for_optimiser; // some of it is code for link-time optimisation, which has no PTX
} PtxInput;

// For a GPU such as 90. A linker that `optimises` takes such code where there is PTX too.
PtxInput ptx_of_link_input(Bytes input, int gpu, bool optimises);
