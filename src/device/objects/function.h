// What a kernel needs of the device, and how many of its blocks fit.
#pragma once

#include "device/objects/module.h"

// These take a function that is loaded.
int function_max_threads(const Function *function);
// The most that fit, which is what limits a launch.
Occupancy function_occupancy(const Function *function, int block_size, size_t dynamic_shared);
// With only as much of an SM's memory for shared memory as the program has said that it prefers.
Occupancy function_preferred_occupancy(const Function *function, const Context *context,
                                       int block_size, size_t dynamic_shared);
