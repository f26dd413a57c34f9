// The report's tables, as nvprof lays them out, in text or CSV.
#pragma once

#include "report/report.h"
#include "report/text/style.h"

// The tables of one process or of ALL_PROCESSES, in turn.
void text_print(const Report *report, const TextStyle *style, int64_t pid, FILE *stream);
// What comes before all else, for a profile that has a process: the card that was modelled.
void text_print_lead(const Report *report, const TextStyle *style, int64_t pid, FILE *stream);
