// The program's modules, kernels and variables, as nvcc's start-up code registers them. A module is
// loaded on a device when it is first used there.
#pragma once

#include "device/objects/context.h"
#include "gpu/occupancy.h"
#include "soft/soft.h"

// What a cudaKernel_t or cudaFunction_t points to.
typedef struct CUkern_st {
    struct Module *module;
    const void *stub;
    char *name;
    // Set by function_load.
    KernelNeeds needs;
    // From a cubin, and from one that the model would run and not compile anew from the PTX.
    bool registers_are_real, registers_are_the_models;
    int local_bytes;
    size_t constant_bytes; // of its module
    struct {
        const SoftKernel *kernel;
        int max_dynamic_shared, carveout;
        enum cudaFuncCache cache_preference;
        dim3 cluster; // that it requires, or 0
        bool large_clusters;
    } on[MAX_DEVICES];
    struct Tally *tally; // counting.c's
} Function;

// The function behind a host stub or a handle, or NULL.
Function *function_find(const void *stub);
// The same, ready to run on a device.
cudaError_t function_load(const void *stub, const Context *context, Function **found);

// The memory of a __device__, __constant__ or __managed__ variable on the current device.
cudaError_t variable_find(const void *symbol, SoftAllocation **allocation);

// For cudaDeviceReset: variables get their first values again.
void modules_unload(int device);
