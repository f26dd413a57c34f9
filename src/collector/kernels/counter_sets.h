// From the plan's items to the sets of counters that one device reads.
#pragma once

#include "collector/kernels/counter_plan.h"

typedef struct CounterSet {
    char **names; // a vector
    ChipConfig config;
    // The same in one pass, without the counters that recalled.h may give; or NULL.
    struct CounterSet *lean;
} CounterSet;

// Set `device` and `plan`, zero the rest, and open the chip.
typedef struct {
    uint32_t device;
    const PlanItem *plan; // a vector
    Chip chip;
    bool replay_told;
    bool *lack_told; // by plan item
    struct {
        char *key;
        CounterSet *value;
    } * made;
} CounterSets;

// `wanted` has a '1' or a '0' for each of the plan's items. The set lasts as long as the process,
// and is NULL if there is nothing to read.
CUptiResult counter_set_for(CounterSets *sets, const char *wanted, const CounterSet **set);
