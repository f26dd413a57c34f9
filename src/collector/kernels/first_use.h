// The driver sets some things up in device memory at a kernel's first launch: its code and
// variables, and the heap. A checkpoint from before that would lack them, or undo them.
#pragma once

#include "binary/elf.h"
#include "collector/kernels/kernel_launch.h"

void first_use_on_module(const Elf *cubin);
// These three need the lock of launches. This is due after each launch; the symbol may be NULL.
void first_use_note_launch(const char *symbol);
// Whether a kernel that calls malloc has been launched or prepared.
bool first_use_has_heap(void);
// Has the driver do it now. False for a kernel that launches others, whose runtime only its own
// launch sets up.
bool first_use_prepare(const KernelLaunch *launch);
