// A profile's counts by source line, summed.
#pragma once

#include "metrics/metrics.h"

typedef struct {
    Text kernel, file;
    uint32_t line;
    Source source;
    double counts[COUNT_KINDS]; // over all the launches that were counted; unknown if one was not
} SourceLine;

// A vector, in order of kernel, file and line. `pid` may be ALL_PROCESSES.
SourceLine *source_lines_of(const Profile *profile, int64_t pid);
