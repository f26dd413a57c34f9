// CUPTI's range profiler on one context: reads a set of counters over single launches.
#pragma once

#include "collector/kernels/counter_sets.h"

// It starts zeroed.
typedef struct {
    CUcontext context;
    CUpti_RangeProfiler_Object *object;
    const CounterSet *set;
    bool caller_replays;
    bool has_started; // any pass, since it was configured
    uint8_t *data;
    size_t data_size;
} RangeProfiler;

// Costs nothing if it changes nothing. Unless `caller_replays`, CUPTI makes all of a set's passes
// in one launch.
CUptiResult range_profiler_configure(RangeProfiler *profiler, CUcontext context,
                                     const CounterSet *set, bool caller_replays,
                                     size_t most_ranges);
// A pass, in which each kernel is a range. A graph that is launched in one may not run.
CUptiResult range_profiler_start(RangeProfiler *profiler);
CUptiResult range_profiler_stop(RangeProfiler *profiler);
// After the last pass, these three in turn. `values` has room for each of the set's names.
CUptiResult range_profiler_decode(RangeProfiler *profiler, size_t *ranges);
CUptiResult range_profiler_evaluate(const RangeProfiler *profiler, size_t range, double *values);
CUptiResult range_profiler_clear(RangeProfiler *profiler);
void range_profiler_close(RangeProfiler *profiler);
