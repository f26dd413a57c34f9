// What a loaded function needs of the device, and how many of its blocks fit.
#pragma once

#include "device/objects/module.h"

int function_max_threads(const Function *function);
// The most that fit, which is what limits a launch.
Occupancy function_occupancy(const Function *function, int block_size, size_t dynamic_shared);
// With only as much of an SM's memory for shared memory as the program has said that it prefers.
Occupancy function_preferred_occupancy(const Function *function, int block_size,
                                       size_t dynamic_shared);
// The blocks of that, or 0 with more dynamic shared memory than the function may have.
int function_blocks_per_sm(const Function *function, int block_size, size_t dynamic_shared);
// The most dynamic shared memory with which so many blocks fit on an SM.
size_t function_shared_room(const Function *function, int blocks, int block_size);

struct cudaFuncAttributes function_attributes(const Function *function);
// An attribute is a cudaFuncAttribute, or this.
enum { FUNCTION_CACHE_PREFERENCE = 31 };
Status function_set_attribute(Function *function, int attribute, int value);
// For all functions of its kernel on its device, but those that have their own value. Each has it
// from its next function_take_settings.
Status function_set_for_device(const Function *function, int attribute, int value);
void function_take_settings(Function *function);
// The last such, or NULL.
const KernelSetting *function_kernel_setting(const Function *function, int attribute);
