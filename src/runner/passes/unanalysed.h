// Names the kernels that the software device did not run.
#pragma once

#include "profile/profile.h"

typedef struct {
    Text kernel;
    bool in_library;
    Error why; // a clause
} UnanalysedKernel;

// A warning for each reason in a vector, which starts with `heading`.
void unanalysed_tell(Profile *profile, const char *heading, const UnanalysedKernel *kernels);
