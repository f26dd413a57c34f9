// Spares a launch the pass that counts the bytes which its accesses use, where an earlier launch
// had the same addresses: the same kernel and shape, and the same of the arguments that steer it.
#pragma once

#include "collector/kernels/counter_sets.h"
#include "collector/kernels/kernel_launch.h"

// Whether the addresses alone decide a counter, and it takes a pass of patched code.
bool recalled_can_give(const char *counter);

typedef struct {
    const CounterSet *set;
    uint64_t key;         // 0 if the launch's addresses may depend on memory
    const double *values; // of the earlier launch, if only `set->lean` is to be read; else NULL
} Recall;

// `configured` is the set that the device read last, or NULL.
Recall recalled_look_up(const KernelLaunch *launch, const CounterSet *set,
                        const CounterSet *configured);
// Given what was read, a value for each name of the whole set, which the caller frees.
double *recalled_complete(const Recall *recall, const double *read);
