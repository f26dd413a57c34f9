// Decides which launches have their counters read, and reads them. Call these with the lock of
// launches held.
#pragma once

#include "collector/kernels/counter_sets.h"
#include "collector/kernels/kernel_launch.h"

// False if the launcher asked for none.
bool counters_start(void);
// Finds out, with no launch, whether the context's device allows them.
bool counters_probe(CUcontext context);
// Whether they have been found not to work there, or are not to be used.
bool counters_are_denied(uint32_t device);

typedef struct {
    bool is_in_scope;      // some were asked of the launch
    const CounterSet *set; // NULL if none are to be read
} CounterChoice;

// Once for each launch, in their order.
CounterChoice counters_choose(const KernelLaunch *launch);
// Makes all passes but the last, which the caller launches before counters_end. False if it failed.
bool counters_begin(const KernelLaunch *launch, const CounterSet *set);
void counters_end(const KernelLaunch *launch, bool was_launched);
// Closes any pass that is open: see passes.h.
void counters_flush(void);

// Lets go of a context's counters, for its end or for another part of CUPTI; NULL means all.
void counters_release(CUcontext context);
