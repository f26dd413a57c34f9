// Where the program's memory is: its allocations, and the variables of its modules.
#pragma once

#include "binary/elf.h"
#include "collector/kernels/kernel_launch.h"

// Vectors of the address at which each live allocation starts.
typedef struct {
    uint64_t *devices;
    uint64_t *hosts; // pinned, registered and managed: the CPU can write them at any time
} Allocations;

// Before the program's first call.
void allocations_start(void);
void allocations_on_module(const Elf *cubin);

Allocations allocations_list(void);
// Appends the address of each variable of the kernel's module to a vector.
void allocations_add_variables(const KernelLaunch *launch, uint64_t **addresses);
// Whether kernels may write memory that no address leads to here: the heap, or a surface.
bool allocations_are_incomplete(void);
