// The program's kernels and variables, by the host addresses under which nvcc registers them.
#pragma once

#include "cuda/common/api.h"
#include "device/objects/module.h"

// Whether the program was linked with CUDA 12's runtime, some of whose errors differ.
bool registered_with_cuda12(void);

// The kernel behind a host stub or a handle, or NULL.
LibraryKernel *registered_kernel(const void *stub);
// The same, ready to run in that context.
Status registered_function(const void *stub, Context *context, Function **function);
// As library_share_variable, and has its pages watched.
Status registered_share_variable(Library *library, const char *name, SoftAllocation **allocation);
// The memory of a __device__, __constant__ or __managed__ variable in the current context.
Status registered_variable(const void *symbol, SoftAllocation **allocation);
// As registered_function, in the context that a function has, or else in the current one.
Status registered_function_anywhere(const void *stub, Function **function);
