// CUPTI's range profiler on one context: reads a set of counters over single launches.
#pragma once

#include "collector/kernels/counter_sets.h"

// It starts zeroed.
typedef struct {
    CUcontext context;
    CUpti_RangeProfiler_Object *object;
    const CounterSet *set;
    bool caller_replays;
    uint8_t *data;
    size_t data_size;
} RangeProfiler;

// Costs nothing if it changes nothing. Unless `caller_replays`, CUPTI makes all of a set's passes
// in one launch.
CUptiResult range_profiler_configure(RangeProfiler *profiler, CUcontext context,
                                     const CounterSet *set, bool caller_replays);
// One launch lies between the two. It is stopped after each, because ranges have no names: any
// other kernel, such as the driver's own for a memset, would be taken for the next launch. A graph
// that is launched between them does not run.
CUptiResult range_profiler_start(RangeProfiler *profiler);
CUptiResult range_profiler_stop(RangeProfiler *profiler);
// After the last pass, `*values` becomes a value for each of the set's names, which the caller
// frees. It stays as it is if no kernel ran.
CUptiResult range_profiler_read(RangeProfiler *profiler, double **values);
void range_profiler_close(RangeProfiler *profiler);
