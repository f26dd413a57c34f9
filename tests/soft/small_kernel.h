// Running a kernel that a test writes in PTX.
#pragma once

#include "soft/soft.h"

enum { SMALL_BUFFERS = 2 };

typedef struct {
    SoftProgram *program;
    SoftAllocation *buffers[SMALL_BUFFERS];
    uint64_t addresses[SMALL_BUFFERS];
    SoftLaunch launch; // counting, and of one warp until the test changes that
    bool on_one_core;  // for small_run
    SoftResult result;
} SmallKernel;

// The body finds its buffers' addresses in %a and %b, its index in the block in %t and in the grid
// in %i, and has %p<8>, %r<32>, %f<8> and %rd<16> to spare. `isa` is a name, or "" for the best.
void small_open(SmallKernel *kernel, const char *isa, size_t buffer_bytes, const char *format, ...)
    PRINTF_LIKE(4);
// Fails the test unless the launch ends with `status`.
void small_run(SmallKernel *kernel, SoftStatus status);
void small_close(SmallKernel *kernel);
