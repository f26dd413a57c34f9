// The findings as text, for a terminal or a log.
#pragma once

#include "report/report.h"

// Wraps at `width` columns; 0 means that the stream is no terminal, and takes 100.
void findings_print(const Report *report, FILE *stream, int width);
