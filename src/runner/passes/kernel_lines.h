// What a profile has on a kernel's source lines.
#pragma once

#include "profile/profile.h"

typedef struct {
    bool has_records;
    bool has_places; // so the kernel has line information
    bool has_counts; // and not just samples of its stalls
} KernelLines;

KernelLines kernel_lines_of(const Profile *profile, Text kernel);
