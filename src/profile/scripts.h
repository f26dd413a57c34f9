// What a profile says of Python scripts: the stack that a call went through, and the lines that
// launched each kernel.
#pragma once

#include "profile/profile.h"
#include "record/script_files.h"

typedef enum {
    STACK_NONE,
    STACK_CUPY,
    STACK_NUMBA,
    STACK_PYCUDA,
    STACK_CUDA_CORE,
    STACK_TRITON
} Stack;

// Takes NULL.
Stack script_stack_of_site(const Profile *profile, const CallSite *site);

typedef struct {
    const CallSite *site;
    double percent; // of the kernel's time or, with none, of its launches
} LaunchLine;

typedef struct {
    Text key;          // a kernel's symbol
    LaunchLine *value; // a vector, the largest first
} KernelLaunchLines;

// A map of the kernels that a script launched through a stack; NULL if there are none.
KernelLaunchLines *script_launch_lines(const Profile *profile);
// NULL if the map lacks the kernel.
const LaunchLine *script_lines_of_kernel(KernelLaunchLines *all, Text kernel);
void script_launch_lines_free(KernelLaunchLines *all);
