// Which kernels a rule can judge. Where it cannot judge one of the user's, it says so, and how to
// get the evidence.
#pragma once

#include "findings/kernel/subject.h"

typedef void KernelCheck(Diagnosis *diagnosis, const Subject *subject);

// Calls `check` on each of the user's kernels that has any of the counts in `needed`, which ends in
// COUNT_KINDS. A kernel that lacks one of them is not judged in full.
void check_counted(Diagnosis *diagnosis, const Count *needed, KernelCheck *check);
#define NEEDED(...) ((const Count[]){__VA_ARGS__, COUNT_KINDS})

// The same for rules that need to know what passes the caches, which `shows` tells. `check` may be
// NULL.
void check_traffic(Diagnosis *diagnosis, bool (*shows)(const Subject *subject), KernelCheck *check);

// The same for rules that need the launch shapes and the device.
void check_launched(Diagnosis *diagnosis, KernelCheck *check);
