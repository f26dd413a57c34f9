// A comparison of two profiles, as text and as JSON.
#pragma once

#include <stdio.h>

#include "findings/comparison.h"

typedef struct {
    const Comparison *comparison;
    const char *before, *after;  // the files' names, cleaned
    const Threshold *thresholds; // a vector
    bool all;                    // the text lists what did not change, too
    bool failed;
    const char *gap; // why the checks could not be judged, or NULL
} ComparisonReport;

// `width` is the terminal's, or 0.
void comparison_print(const ComparisonReport *report, FILE *stream, int width);
void comparison_write_json(const ComparisonReport *report, FILE *stream);
