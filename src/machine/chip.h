// What a chip can count, asked of CUPTI's host side. It needs no GPU.
#pragma once

#include "machine/cupti.h"

typedef struct {
    const char *name;      // "GH100"
    uint8_t *availability; // what this very device offers (less under MIG); NULL for all
    CUpti_Profiler_Host_Object *catalogue;
    struct ChipCounter *counters;
} Chip;

// CUPTI must be loaded.
CUptiResult chip_open(Chip *chip, const char *name, uint8_t *availability);
// What a context's device offers, which the caller frees. The profiler must have been started.
CUptiResult chip_read_availability(CUcontext context, uint8_t **availability);
// The chip of a CUDA device, once cuInit has run. `context` may be NULL.
CUptiResult chip_open_device(Chip *chip, unsigned device, CUcontext context);
void chip_close(Chip *chip);

// `counter` is a full PerfWorks name, such as "sm__inst_executed.sum".
bool chip_has(Chip *chip, const char *counter);
// The same as a formula's lookup (see record/formula.h). Every counter's value is 1.
bool chip_look_up(void *chip, const char *counter, double *value);
// The full name nearest to one that the chip lacks, or NULL. The caller frees it.
char *chip_suggest(Chip *chip, const char *counter);

// How to read a set of counters.
typedef struct {
    CUpti_Profiler_Host_Object *host;
    uint8_t *image;
    size_t size, passes;
} ChipConfig;

CUptiResult chip_configure(const Chip *chip, const char **counters, size_t count,
                           ChipConfig *config);
void chip_config_free(ChipConfig *config);
