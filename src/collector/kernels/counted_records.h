// The records of a launch whose counters were read.
#pragma once

#include "collector/kernels/counter_sets.h"
#include "collector/kernels/kernel_launch.h"

// Its Sample and Counter records, unless `values` is NULL; and outside a graph its Kernel record,
// since CUPTI's has no times, or those of some pass.
void counted_records_put(const KernelLaunch *launch, const CounterSet *set, const double *values);
