// Why a kernel's warps do not issue.
#pragma once

#include "metrics/lines.h"

typedef struct {
    const char *metric; // "stall_sync", or the counter of a StallReason
    const char *cause;  // to follow "warps wait for": "barriers"
    const char *advice; // a sentence, or NULL
    double percent;     // of the cycles in which a warp does not issue
    Source source;
} StallShare;

// Each gives a vector of the reasons that are not 0, the largest first.

// By PC sampling, if any of a vector of lines has the kernel's samples. Else by nvprof's metrics,
// in which a longer launch weighs more where the launches' times are known.
StallShare *stalls_of_kernel(const Metrics *metrics, const SourceLine *lines, Text kernel);
StallShare *stalls_of_line(const SourceLine *line);
