// A function of a compiler's library, and what stands in for it.
#pragma once

#include "base/file.h"

typedef struct {
    const char *name; // nvJitLink's symbols are also __NAME_MAJOR_MINOR
    void *real;       // where to keep the address of the library's own
    void *wrapper;    // NULL for one that wrappers only call
} WrappedFunction;

// Each ends with a row that has no name.
extern const WrappedFunction nvrtc_functions[], jit_link_functions[];
