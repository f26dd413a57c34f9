// CUPTI's range profiler on one context: reads a set of counters over single launches, replaying
// each as often as the set needs.
#pragma once

#include "machine/chip.h"

typedef struct {
    char **names; // a vector
    ChipConfig config;
} CounterSet;

// Set `context`, and zero the rest.
typedef struct {
    CUcontext context;
    CUpti_RangeProfiler_Object *object;
    const CounterSet *set;
    uint8_t *data;
    size_t data_size;
} RangeProfiler;

// One launch lies between the two. It is stopped after each, because ranges have no names: any
// other kernel, such as the driver's own for a memset, would be taken for the next launch.
CUptiResult range_profiler_begin(RangeProfiler *profiler, const CounterSet *set);
// `*values` becomes a value for each of the set's names, which the caller frees, or NULL if no
// kernel ran.
CUptiResult range_profiler_end(RangeProfiler *profiler, double **values);
void range_profiler_close(RangeProfiler *profiler);
