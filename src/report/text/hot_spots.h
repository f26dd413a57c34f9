// For the few kernels that take most time: why their warps stall, and their costliest lines.
#pragma once

#include "report/report.h"

// Prints nothing if the profile gives neither. `width` is the terminal's, or 0.
void hot_spots_print(const Report *report, FILE *stream, int width);
