// The source lines of the chosen kernels' instructions, from the cubins that the driver loads.
#pragma once

#include "binary/elf.h"
#include "machine/cupti.h"
#include "record/record.h"

void cubin_lines_on_module(const Elf *cubin);

typedef struct {
    Text file; // 0, with a line of 0, if the cubin has no line information
    uint32_t line;
    uint64_t word; // the first half of its encoding, or 0
} PlacedInstruction;

// Several cubins may have a function of one name. If none has that `crc`, the latest stands. Call
// it with the lock of launches held.
PlacedInstruction cubin_lines_place(uint64_t crc, const char *function, uint64_t offset);
