// Why a kernel's warps do not issue.
#pragma once

#include "metrics/metrics.h"

typedef struct {
    const char *metric; // "stall_sync"
    const char *cause;  // to follow "warps wait for": "barriers"
    double percent;     // of the cycles in which a warp does not issue
    Source source;
} StallShare;

// A vector of the reasons that the profile gives and that are not 0, the largest first. Where the
// launches' times are known, a longer launch weighs more.
StallShare *stalls_of_kernel(const Metrics *metrics, Text kernel);
