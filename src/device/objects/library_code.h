// Gets from GPU code what the software device needs: PTX to run, and a cubin for what ptxas made of
// each kernel. The code is PTX text that ends in a NUL, a cubin, a fat binary, or nvcc's wrapper of
// one.
#pragma once

#include "binary/cubin.h"
#include "device/status.h"
#include "soft/soft.h"

// A copy that lasts as long as the process. A wrapper is static already.
Status library_code_keep(const void *code, const void **kept);
// For code whose size is known: fails if it is shorter than its headers say.
Status library_code_check_whole(Bytes bytes);

// On failure, the user has had a notice with the remedy.
Status library_code_load(const void *code, int device, SoftProgram **program);

// Both fail if the code cannot be loaded, and the second also as soft_check_links does.
Status library_code_check_syntax(const void *code);
Status library_code_check_links(const void *code, bool first_definition_wins);

// One translation unit's PTX, and how ptxas was to compile it.
typedef struct {
    const char *text;
    size_t length;
    uint64_t hash;
    int most_registers;
    bool debug, is_specific;
} PtxText;

typedef struct {
    Bytes cubin;          // the one for the device's model or else the nearest to it; may be empty
    CubinKernel *kernels; // a vector, as is the next
    PtxText *texts;
    size_t constant_bytes; // of __constant__ variables
    bool fits_model, maps_to_ptx;
    bool is_packages; // part of a Python package, which the user cannot rebuild
    bool is_linked;   // with -rdc=true
} CompiledCode;

// For code that has loaded.
CompiledCode library_code_compiled(const void *code);
