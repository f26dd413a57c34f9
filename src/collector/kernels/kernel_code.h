// What a launched kernel's PTX says of it. Call these with the lock of launches held.
#pragma once

#include "base/file.h"
#include "collector/kernels/kernel_launch.h"
#include "ptx/steering.h"

typedef struct {
    PtxSpan *parameters, *steering; // vectors: see ptx/steering.h
    uint32_t argument_bytes;
    // A vector of the global and constant variables that it may use, but for those that start with
    // an address in them.
    char **variables;
    bool is_steered_by_arguments, uses_textures;
} KernelFacts;

// NULL if the kernel has no PTX that can be read. They last as long as the process.
const KernelFacts *kernel_code_facts(const KernelLaunch *launch);
// Its `argument_bytes`, which the caller frees; NULL if the launch does not give them.
uint8_t *kernel_code_arguments(const KernelLaunch *launch, const KernelFacts *facts);

// Of a kernel that has facts: a cubin with PTX (see binary/cubin_ptx.h). It lasts until the next
// call of any of these.
Bytes kernel_code_bytes(const KernelLaunch *launch);
