// One table of an nvprof log, in text or CSV: its columns and units, and the cells of a row.
#pragma once

#include "base/arena.h"
#include "record/record.h"

typedef enum {
    TABLE_NONE,
    TABLE_SUMMARY,
    TABLE_TRACE,          // of GPU work, API calls or both
    TABLE_METRICS,        // or events; a row for each kernel and metric
    TABLE_LAUNCH_METRICS, // a row for each launch, and a column for each metric
    TABLE_MANAGED,
} TableKind;

// clang-format off
typedef enum {
    COLUMN_OF_METRIC, COLUMN_TYPE, COLUMN_SHARE, COLUMN_TIME, COLUMN_CALLS, COLUMN_AVG, COLUMN_MIN,
    COLUMN_MAX, COLUMN_TOTAL, COLUMN_NAME, COLUMN_START, COLUMN_DURATION, COLUMN_GRID, COLUMN_BLOCK,
    COLUMN_GRID_X, COLUMN_GRID_Y, COLUMN_GRID_Z, COLUMN_BLOCK_X, COLUMN_BLOCK_Y, COLUMN_BLOCK_Z,
    COLUMN_REGISTERS, COLUMN_STATIC_SHARED, COLUMN_DYNAMIC_SHARED, COLUMN_SIZE, COLUMN_FROM_MEMORY,
    COLUMN_TO_MEMORY, COLUMN_DEVICE, COLUMN_CONTEXT, COLUMN_STREAM, COLUMN_FROM_DEVICE,
    COLUMN_TO_DEVICE, COLUMN_OTHER_CONTEXT, COLUMN_MANAGED, COLUMN_ADDRESS, COLUMN_CORRELATION,
    COLUMN_KERNEL, COLUMN_METRIC, COLUMN_EVENT, COLUMN_DESCRIPTION, COLUMN_AVG_SIZE,
    COLUMN_UNUSED, COLUMN_KINDS
} ColumnKind;
// clang-format on

typedef struct {
    ColumnKind kind;
    const char *title;
    const char *unit; // from the row of units, or ""
    size_t edge;      // in text, where the title ends
    const char *cell; // of the current row; "" for an empty one or a dash
} LogColumn;

// A zeroed table is none.
typedef struct {
    TableKind kind;
    char separator; // 0 for text
    LogColumn *columns;
    int places[COLUMN_KINDS]; // 1 + the index of the column of each kind, or 0
    bool units_due;
    char *cells;
    Arena arena;

    // Of the current row: how many values have been read, and the first that could not be.
    int values;
    const LogColumn *fault;
    const char *wanted; // "a time"
} LogTable;

// If the line is a header, replaces the table with the one that it begins.
bool log_table_begin(LogTable *table, const char *line);
void log_table_free(LogTable *table);
// Makes the line the current row. False if it is the row of units, which the table takes in.
bool log_table_split(LogTable *table, const char *line);

// A column that the table lacks has an empty cell.
const LogColumn *table_column(const LogTable *table, ColumnKind kind);
static inline const char *table_cell(const LogTable *table, ColumnKind kind) {
    return table_column(table, kind)->cell;
}
