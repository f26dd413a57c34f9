// Gets from a registered fat binary what the software device needs: PTX to run, and cubins for what
// ptxas made of each kernel.
#pragma once

#include "binary/cubin.h"
#include "cuda/entry/call.h"
#include "soft/soft.h"

// On failure, the user has had a notice with the remedy.
cudaError_t module_code_load(const void *wrapper, int device, SoftProgram **program);

typedef struct {
    void *bytes;
    CubinKernel *kernels;  // a vector
    size_t constant_bytes; // of __constant__ variables
    bool fits_model;
} Cubin;

// The cubin for the device's model or else the nearest to it. Zero if there is none.
Cubin module_code_cubin(const void *wrapper);
