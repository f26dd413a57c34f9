// CUPTI's SASS metrics, which patch a kernel so that it counts at each of its instructions.
#pragma once

#include "collector/kernels/instruction_counts.h"
#include "machine/cupti.h"

typedef struct {
    CUcontext context;
    uint32_t device;
    uint64_t ids[SASS_METRICS]; // CUPTI's; 0 for a metric that the chip lacks
} SassProfiler;

typedef struct {
    const char *function; // lasts until sass_profiler_end
    uint32_t offset;
    double sass[SASS_METRICS];
} CountedInstruction;

// The next kernel that the context launches is counted. Call sass_profiler_end in any case.
CUptiResult sass_profiler_begin(SassProfiler *profiler);
// Waits for it, and gives a vector that the caller frees.
CUptiResult sass_profiler_read(const SassProfiler *profiler, CountedInstruction **instructions);
void sass_profiler_end(const SassProfiler *profiler);
