// A profile's counts and times by source line, summed.
#pragma once

#include "metrics/metrics.h"
#include "record/estimates.h"

// The sums are over the kernel's launches that were counted.
typedef struct {
    Text kernel, file;
    uint32_t line;
    Source source;
    double launches;
    double counts[COUNT_KINDS];       // unknown if one was not counted
    bool is_estimated[COUNT_KINDS];   // whatever `source` is
    double estimates[LINE_SUM_KINDS]; // unknown if the kernel has none
    double time_percent;              // of the kernel's; may be unknown
} SourceLine;

// A vector, in order of kernel, file and line. `pid` may be ALL_PROCESSES.
SourceLine *source_lines_of(const Profile *profile, int64_t pid);
