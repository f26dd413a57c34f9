// The values in the cells of an nvprof log. A unit follows the number, or is the column's.
//
// Each function gives an unknown for an empty cell, and also for one that it cannot read,
// which it notes as the row's fault.
#pragma once

#include "import/nvprof_log/table.h"
#include "metrics/metrics.h"

Time cell_time(LogTable *table, ColumnKind kind);
int64_t cell_bytes(LogTable *table, ColumnKind kind);
int64_t cell_count(LogTable *table, ColumnKind kind);
// A metric's value or a share, in the units of metrics.h.
double cell_measure(LogTable *table, const LogColumn *column, MetricUnit kind);

// Notes a fault: the cell is not `wanted`, such as "a time".
void cell_reject(LogTable *table, ColumnKind kind, const char *wanted);
// Whether the cell is a number with no unit, either after it or over its column.
bool cell_lacks_unit(const LogTable *table, ColumnKind kind);
// Notes a fault if the cell is empty.
void cell_require(LogTable *table, ColumnKind kind);
