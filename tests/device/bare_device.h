// The device core with no CUDA entry point in front of it, and kernels from PTX text.
#pragma once

#include "device/calls/streams.h"
#include "unit.h"

#define assert_ok(...) assert_int_equal(status_code(__VA_ARGS__), cudaSuccess)

extern DeviceCaller caller;

// For cmocka's groups: starts one device, and holds its lock until the end.
int start_device(void **state);
int stop_device(void **state);

// Queues one thread of a kernel that takes a pointer to an int. `store` stores 1 there. `count`
// adds 1 to the variable `counter`. `meet` adds 1, and spins until the sum has reached the next
// int.
Status launch_kernel(Queue *queue, const char *name, uint64_t pointer);
Library *test_library(void);

// Zeroed, and pinned.
int *pinned_ints(Context *context, size_t count);
