// What a launched kernel's PTX says of it. Call these with the lock of launches held.
#pragma once

#include "base/file.h"
#include "collector/kernels/kernel_launch.h"
#include "ptx/steering.h"

typedef struct {
    PtxSpan *parameters, *steering; // vectors: see ptx/steering.h
    uint32_t argument_bytes;
    bool is_steered_by_arguments, uses_textures;
} KernelFacts;

// NULL if the kernel has no PTX that can be read. They last as long as the process.
const KernelFacts *kernel_code_facts(const KernelLaunch *launch);
// Its `argument_bytes`, which the caller frees; NULL if the launch does not give them.
uint8_t *kernel_code_arguments(const KernelLaunch *launch, const KernelFacts *facts);

typedef struct {
    Bytes bytes;         // a cubin with PTX: see binary/cubin_ptx.h
    PtxModule **modules; // a vector
} KernelImage;

// Of a kernel that has facts. It lasts until the next call of any of these.
const KernelImage *kernel_code_image(const KernelLaunch *launch);
