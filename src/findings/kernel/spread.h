// How a figure differs among a kernel's launches, so that a finding never passes off the mean of
// unlike launches as one launch.
#pragma once

#include "findings/kernel/subject.h"

// Of one launch, or of one line. Not finite where it has no meaning.
typedef double CountFigure(const Counts *counts);

typedef struct {
    double least, most;
    const Variant *highest; // the first launch that has `most`; NULL if only averages are known
    bool varies;
} LaunchSpread;

// Over the counted launches or, failing those, of the average launch.
LaunchSpread launch_spread_of(const Subject *subject, CountFigure *figure);

// A finding's figures as text: "16" or "1 to 32".
typedef struct {
    Arena *arena;
    const Subject *subject;
    bool has_range;
} Figures;

// A ratio, as it is in `typical` (such as the worst line's counts) unless the launches differ.
const char *figures_ratio(Figures *figures, CountFigure *figure, const Counts *typical);
// A whole number for each launch.
const char *figures_amount(Figures *figures, CountFigure *figure);
// A sentence on what launches the figures so far stand for, with a space before it, or "".
const char *figures_scope(const Figures *figures);
