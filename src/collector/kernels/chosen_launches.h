// The launches that --deep has chosen for its second run (SETTING_ONLY_LAUNCHES).
#pragma once

#include "collector/kernels/kernel_launch.h"

typedef struct {
    uint64_t blocks, threads;
    Time duration; // of one launch, in the first run; 0 if its stalls are not wanted
    const char *symbol;
    bool counts_lines;
    bool is_inspected; // for the user of this file
} ChosenShape;

// A vector, which is empty in any other run.
ChosenShape *chosen_shapes(void);
// NULL if it is none of them.
ChosenShape *chosen_shape_of(const KernelLaunch *launch);

static inline bool launch_is_chosen(const KernelLaunch *launch) {
    return !chosen_shapes() || chosen_shape_of(launch);
}
