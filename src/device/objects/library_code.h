// Gets from GPU code what the software device needs: PTX to run, and a cubin for what ptxas made of
// each kernel. The code is PTX text that ends in a NUL, a fat binary, or nvcc's wrapper of one.
#pragma once

#include "binary/cubin.h"
#include "device/status.h"
#include "soft/soft.h"

// On failure, the user has had a notice with the remedy.
Status library_code_load(const void *code, int device, SoftProgram **program);

typedef struct {
    void *bytes;
    CubinKernel *kernels;  // a vector
    size_t constant_bytes; // of __constant__ variables
    bool fits_model;
} CompiledCode;

// The cubin for the device's model or else the nearest to it. Zero if there is none.
CompiledCode library_code_compiled(const void *code);
