// NVIDIA's compilers that a program calls as it runs, NVRTC and nvJitLink. The software device runs
// PTX, and programs mostly ask them for a cubin. So a few of their functions are wrapped, and the
// cubins that they give carry their PTX.
#pragma once

#include "binary/elf.h"

// For each file of the process, at `base`, once it is relocated and before it runs.
void compilers_examine_file(const Elf *elf, uintptr_t base);
