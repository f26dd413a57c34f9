// A profile's counts and times by source line, summed.
#pragma once

#include "metrics/metrics.h"
#include "metrics/stall_reasons.h"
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
    double samples[STALL_REASONS];    // of warps that PC sampling found here
    double time_percent; // of the kernel's: by those samples if it has any; may be unknown
    bool is_sampled;     // the kernel has
} SourceLine;

// A vector, in order of kernel, file and line. `pid` may be ALL_PROCESSES.
SourceLine *source_lines_of(const Profile *profile, int64_t pid);
