// The launch shapes that matter to --deep.
#pragma once

#include "findings/kernel/subject.h"

typedef struct {
    Text kernel;
    uint64_t blocks, threads;
    Time duration; // of a mean launch; may be unknown
    bool in_library;
    bool is_longest; // of its kernel's shapes
} ChosenLaunch;

// A vector, the one with most time first. A gate cannot pass a kernel that was not counted, so for
// one all kernels matter.
ChosenLaunch *choice_of_launches(const Profile *profile, bool for_gate);
