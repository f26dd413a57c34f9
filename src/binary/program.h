// Whether the software device can run a program. The launcher asks before it starts one, and the
// runtime asks of each file that a process loads.
#pragma once

#include "binary/elf.h"

// Follows the name of the code concerned.
#define PROGRAM_NO_PTX                                                                     \
    "has no PTX, which is what the software device runs. Rebuild it with -arch=sm_90, or " \
    "add -gencode arch=compute_90,code=compute_90."

typedef enum {
    STATIC_RUNTIME_NONE,
    STATIC_RUNTIME_12,
    STATIC_RUNTIME_13,
    STATIC_RUNTIME_OLD
} StaticRuntime;

// The CUDA runtime that is linked into the file, as far as its symbols tell.
StaticRuntime program_static_runtime(const Elf *elf);

// False, with the remedy, if the executable or library cannot run on the software device.
bool program_can_run(const Elf *elf, const char *path, Error *error);
