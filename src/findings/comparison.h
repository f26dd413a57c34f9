// What changed between two profiles: per kernel, copy, call and finding.
#pragma once

#include "findings/findings.h"
#include "findings/footing.h"

typedef enum { SECTION_TOTAL, SECTION_KERNEL, SECTION_COPY, SECTION_CALL, SECTIONS } Section;

typedef enum { FIGURE_COUNT, FIGURE_TIME, FIGURE_BYTES, FIGURE_PERCENT, FIGURE_RATIO } FigureUnit;

// One number of one kernel, kind of copy or call.
typedef struct {
    const char *name; // "calls", "total_ns", "bytes", or a metric, which is per launch
    FigureUnit unit;
    double before, after; // unknown where that profile cannot give it
    // In percent, how much worse it is: 0 if it is no worse, no cost, not comparable, or a
    // measured time too small to tell from noise. Infinite for a cost that was 0.
    double worse_by;
    bool unknown;      // one profile has it, and the other did not record it
    bool incomparable; // it depends on a footing that the profiles do not share
    bool notable;      // it changed, and for a time, by more than noise
} Figure;

typedef struct {
    Section section;
    const char *name;
    bool before, after; // which profiles have it
    Figure *figures;    // a vector
    double weight;      // for order: the change in time, or else the worst figure's
} Difference;

// The same mistake in both profiles, or one of the two NULL.
typedef struct {
    const Finding *before, *after;
    bool incomparable; // that only one has it may be due to their footing, and not to the program
} FindingPair;

typedef struct {
    const Profile *profile;
    const Metrics *metrics;
    const Findings *findings;
} Side;

typedef struct {
    Side before, after;
    Footing footing;
    Difference *differences; // by section, the largest change first
    FindingPair *findings;   // new, then kept, then gone
} Comparison;

// What the sides point to must outlive the comparison.
Comparison comparison_of(const Side *before, const Side *after);
void comparison_free(Comparison *comparison);

// The names of the figures that can get worse in turn, and then NULL.
const char *comparison_cost_name(size_t index);

// How much worse a figure may get, in percent. With no name, it holds for all that have none.
typedef struct {
    const char *name;
    double percent;
} Threshold;

// `thresholds` is a vector; of two for one name, the lower holds.
bool figure_exceeds(const Figure *figure, const Threshold *thresholds);

// Whether a figure could be compared, and wherever either profile has it. If not, `why` says where.
bool comparison_judges(const Comparison *comparison, const char *figure, Error *why);
// False, with a clause that lists them, if some figures are known in one profile only, or not
// comparable.
bool comparison_judges_all(const Comparison *comparison, Error *why);
