// Adds to a sample how many values its kernel's half-precision instructions work on, which the
// hardware's counters do not tell.
#pragma once

#include "binary/elf.h"

// Whether a metric that was asked for needs it.
bool half_widths_wanted(void);
void half_widths_on_module(const Elf *cubin);
// Writes the counters of a sample, if its kernel's code was seen.
void half_widths_put(const char *symbol, uint32_t sample);
