// GPU code. A library, and each of its kernels, belongs to no context; a module is a library in one
// context, and a function a kernel in one module. Nothing is parsed before its first use.
#pragma once

#include "device/objects/context.h"
#include "gpu/occupancy.h"
#include "soft/soft.h"

typedef struct CUlib_st Library;

// An attribute that the program has set for all of a kernel's functions on a device.
typedef struct {
    int device, attribute, value;
} KernelSetting;

// What a cudaKernel_t points to.
typedef struct CUkern_st {
    Library *library;
    char *name;
    const void *stub;             // the runtime's: the host function that launches it
    struct CUfunc_st **functions; // a vector
    struct KernelTally *tally;    // counting.c's
    KernelSetting *settings;      // a vector, oldest first
                                  // Set when it is first loaded.
    KernelNeeds needs;
    // From a cubin, and from one that the model would run and not compile anew from the PTX.
    bool registers_are_real, registers_are_the_models;
    int local_bytes;
    size_t constant_bytes; // of its library
} LibraryKernel;

typedef struct CUfunc_st {
    LibraryKernel *kernel;
    Context *context;
    const SoftKernel *code; // NULL from a reset of the context until function_load
    uint64_t load_number;   // no other function has it, nor this one after a reset
    // repeats.c's: how long its last run took, or 0 if that may have waited for other work.
    Time lone_run_ns;
    int max_dynamic_shared, carveout;
    enum cudaFuncCache cache_preference;
    dim3 cluster; // that it requires, or 0
    bool large_clusters;
    // A bit for each attribute that was set for it alone, and how many of its kernel's settings it
    // has taken.
    uint32_t own_attributes, settings_taken;
    struct CUmod_st *module; // the handle that the program got it from, or NULL
} Function;

// `code` is what library_code.h takes, and must outlast the library's use.
Library *library_new(const void *code);
// The same kernel for the same name. Whether the code has it shows when it is loaded.
LibraryKernel *library_kernel(Library *library, const char *name);
// Makes a __managed__ variable one that all contexts share and that outlives a reset. Due before
// any module is loaded. `allocation` becomes NULL if the code has no such variable.
Status library_share_variable(Library *library, const char *name, SoftAllocation **allocation);

// For a library that the program opens itself, and learns at once whether it can. These parse it.
// The names are in a vector that the caller frees.
Status library_list_managed(Library *library, const Context *context, const char ***names);
// The vector stays the library's.
Status library_list_kernels(Library *library, const Context *context,
                            LibraryKernel *const **kernels);
// Ends the handles of the library, its kernels and their functions. With `release`, which is due
// only while no work runs, its modules are freed too. A graph that uses one loads it again.
void library_close(Library *library, bool release);

// The kernel, ready to run in that context.
Status function_load(LibraryKernel *kernel, Context *context, Function **function);
// The same for the kernel that has this address in the device code of `neighbour`.
Status function_load_by_address(const Function *neighbour, uint64_t address, Function **function);
// The memory of a __device__, __constant__ or __managed__ variable in that context.
Status variable_load(Library *library, const char *name, Context *context,
                     SoftAllocation **allocation);

// For a reset: variables get their first values again, and functions their first attributes.
void modules_unload(const Context *context);
