// The table of kernels against their card's ceilings, which --deep adds to the text report.
#pragma once

#include "report/report.h"
#include "report/text/style.h"

// Prints nothing if the findings have no roofline points.
void ceilings_print(const Report *report, const TextStyle *style, FILE *stream);
