// A table in nvprof's layout, as text or CSV. Rows are made twice, once to be measured and once to
// be printed, so a table of any length takes no memory.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/text/number.h"
#include "report/text/style.h"

typedef struct {
    const char *title;     // NULL for a column that only CSV has
    const char *csv_title; // NULL if it is the same; see also `text_only`
    int width;             // in text, with the gap before it; 0 for the name, which comes last
    int cut;               // text is cut to this many characters, if not 0
    const char *unit;      // for the row of units, where no cell decides it
    bool text_only;
    bool optional; // left out if all its cells are empty
    bool grows;    // wider than `width`, if its cells need it
    bool plain;    // where it has one unit, that is the smallest
    int spare;     // on a narrow terminal, columns are left out from the highest down to 1

    // Found by measuring.
    bool used, scaled, hidden;
    Scale scale;
    double largest;
    int longest, room;
} Column;

typedef struct Table {
    FILE *stream;
    const TextStyle *style;
    Column *columns;
    size_t column_count;
    // With no row of units, each number carries its own.
    enum { UNITS_IF_FIXED, UNITS_NEVER, UNITS_ALWAYS } units_row;

    enum { TABLE_SURVEYING, TABLE_SIZING, TABLE_PRINTING } pass;
    size_t next_column, rows;
    bool row_has_cell, unweighed;
    int name_room, blanks;
} Table;

// `make_rows` gives a cell for each column in turn, row after row. With no rows, nothing is printed
// and the result is false.
bool table_print(Table *table, void (*make_rows)(Table *table, const void *data), const void *data);

// "-" in text.
void cell_empty(Table *table);
void cells_empty(Table *table, int count);
// Quoted in CSV.
void cell_text(Table *table, const char *text);
// A number that is already formatted.
void cell_number(Table *table, const char *number);
// These three are empty if the value is unknown, or negative.
void cell_integer(Table *table, int64_t value);
void cell_scaled(Table *table, Scale scale, double value);
void cell_percent(Table *table, double value);
// Any number. In text, a long one gets an exponent.
void cell_real(Table *table, double value, int decimals);

// A line between rows, in text only.
void table_line(Table *table, const char *before, const char *text, const char *after);
// Whether the rows from here on have a say in the units of their columns, as they have at first.
void table_weigh_rows(Table *table, bool weighed);

// Whether a spreadsheet would compute a cell of CSV, unless an apostrophe stands before it.
bool table_is_formula(const char *cell);
