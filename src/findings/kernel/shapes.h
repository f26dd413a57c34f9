// What small-grid and low-occupancy share: judging a kernel one launch shape at a time.
#pragma once

#include "findings/kernel/subject.h"

// The share of a shape's time or steps that a better shape would save; 0 if it is fine.
typedef double ShapeJudge(const Subject *subject, const LaunchShape *shape);
// Fills in the evidence and the fix, and returns what to call the finding.
typedef const char *ShapeWriter(Arena *arena, const Subject *subject, const LaunchShape *shape,
                                Finding *finding);

// Proposes one finding for all of a kernel's shapes, told by the one that loses most.
void shapes_check(Diagnosis *diagnosis, const Subject *subject, ShapeJudge *judge,
                  ShapeWriter *write);

// Whether its counters show that starting the blocks sets the pace.
static inline bool shape_waits_for_blocks(const LaunchShape *shape) {
    return load_busy(&shape->load, PART_BLOCKS) >= LOAD_SATURATED;
}

Occupancy shape_occupancy(const Subject *subject, const LaunchShape *shape);
// How busy the busiest part of the GPU is with the work itself, which another shape does not
// change. Unknown without counters.
double shape_busy(const LaunchShape *shape);
