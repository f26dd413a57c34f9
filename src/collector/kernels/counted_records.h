// The records of a launch whose counters are read, which may come some launches later.
#pragma once

#include "collector/kernels/recalled.h"

typedef struct {
    Sample sample;
    Kernel kernel; // with no name in a graph, and no `start`
    char *symbol;
    Recall recall;
} CountedLaunch;

// As its call returns.
CountedLaunch counted_launch_of(const KernelLaunch *launch, Recall recall);
// Writes its Sample and Counter records, unless `values` is NULL; and outside a graph its Kernel
// record, since CUPTI's would have the times of some pass. It frees the symbol.
void counted_launch_put(CountedLaunch *launch, const double *values);
