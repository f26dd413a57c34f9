// Lays a table out, as text or CSV.
#include "report/text/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/unknown.h"
#include "report/text/names.h"

enum { GAP = 2, NAME_TITLE_WIDTH = 4, LEAST_NUMBER_ROOM = 8 };
// Spare columns go until names have this much room; more, if the table was not asked for by name.
enum { NAME_ROOM = 24, BRIEF_NAME_ROOM = 44 };

static bool has_fixed_units(const Table *table) {
    return table->style->csv || table->style->time_unit != TIME_AUTOMATIC ||
           table->units_row == UNITS_ALWAYS;
}

static unsigned column_unit_of(const Table *table, const Column *column) {
    if (column->scale == SCALE_TIME && table->style->time_unit < TIME_BY_COLUMN)
        return table->style->time_unit;
    return column->plain ? 0 : number_unit_for(column->scale, column->largest);
}

bool table_is_formula(const char *cell) {
    cell += strspn(cell, " \"");
    return *cell && strchr("=+-@", *cell);
}

static void put_csv_cell(const Table *table, const char *text, bool quoted) {
    if (table->row_has_cell) fputc(',', table->stream);
    if (!quoted) return (void)fputs(text, table->stream);
    fputc('"', table->stream);
    if (!table->style->nvprof && table_is_formula(text)) fputc('\'', table->stream);
    for (; *text; text++) {
        if (*text == '"') fputc('"', table->stream);
        fputc(*text, table->stream);
    }
    fputc('"', table->stream);
}

static int characters_in(const char *text, int bytes) {
    int characters = 0;
    for (int i = 0; i < bytes; i++) characters += (text[i] & 0xc0) != 0x80;
    return characters;
}

// Blanks are held back until something follows them, so that no line ends in any.
static void put_text_cell(Table *table, const Column *column, const char *text) {
    if (!*text) {
        table->blanks += column->width;
        return;
    }
    int least_gap = table->row_has_cell ? GAP : 0;
    if (column->width) {
        int bytes = column->cut ? name_prefix_bytes(text, column->cut) : (int)strlen(text);
        int gap = column->width - characters_in(text, bytes);
        fprintf(table->stream, "%*s%.*s", table->blanks + (gap > least_gap ? gap : least_gap), "",
                bytes, text);
    } else {
        char *name = name_shortened(text, table->name_room);
        fprintf(table->stream, "%*s%*s", table->blanks + least_gap, "",
                table->style->nvprof ? NAME_TITLE_WIDTH : 0, name);
        free(name);
    }
    table->blanks = 0;
}

static void put_cell(Table *table, const char *text, bool quoted) {
    Column *column = &table->columns[table->next_column];
    if (table->pass != TABLE_PRINTING) {
        int length = (int)strlen(text);
        if (column->cut && length > column->cut) length = column->cut;
        if (length > column->longest) column->longest = length;
    } else if (!column->hidden) {
        if (table->style->csv)
            put_csv_cell(table, text, quoted);
        else
            put_text_cell(table, column, text);
        table->row_has_cell = true;
    }
    if (++table->next_column < table->column_count) return;
    if (table->pass == TABLE_PRINTING) fputc('\n', table->stream);
    table->next_column = 0;
    table->row_has_cell = false;
    table->blanks = 0;
    table->rows++;
}

static void put_used_cell(Table *table, const char *text, bool quoted) {
    table->columns[table->next_column].used = true;
    put_cell(table, text, quoted);
}

void cell_empty(Table *table) { put_cell(table, table->style->csv ? "" : "-", false); }

void cells_empty(Table *table, int count) {
    while (count--) cell_empty(table);
}

void cell_text(Table *table, const char *text) { put_used_cell(table, text, true); }

void cell_number(Table *table, const char *number) { put_used_cell(table, number, false); }

void cell_integer(Table *table, int64_t value) {
    if (!is_known(value)) return cell_empty(table);
    cell_number(table, number_printf("%lld", (long long)value).text);
}

void cell_percent(Table *table, double value) {
    if (!(value >= 0)) return cell_empty(table);
    bool bare = has_fixed_units(table) && table->units_row != UNITS_NEVER;
    Quantity number = table->style->csv ? number_printf("%f", value) : number_fixed(value, 2);
    cell_number(table, bare ? number.text : number_printf("%s%%", number.text).text);
}

void cell_real(Table *table, double value, int decimals) {
    if (table->style->csv) return cell_number(table, number_printf("%.*f", decimals, value).text);
    int room = table->columns[table->next_column].room;
    Quantity number = number_fixed(value, decimals);
    if (value >= 1e10 || (value > 0 && (int)strlen(number.text) > room))
        number = number_scientific(value, room);
    cell_number(table, number.text);
}

// For a table with no row of units.
static Quantity with_own_unit(const TextStyle *style, Scale scale, double value, int room) {
    bool fixed = scale == SCALE_TIME && style->time_unit < TIME_BY_COLUMN;
    if (!fixed && !style->csv) return number_with_unit(scale, value, room);
    unsigned unit = fixed ? style->time_unit : number_unit_for(scale, value);
    Quantity number =
        style->csv ? number_for_csv(scale, value, unit) : number_in_unit(scale, value, unit, room);
    return number_printf("%*s%s", style->csv ? 0 : room, number.text,
                         number_unit_name(scale, unit));
}

void cell_scaled(Table *table, Scale scale, double value) {
    if (!(value >= 0)) return cell_empty(table);
    Column *column = &table->columns[table->next_column];
    if (table->pass == TABLE_SURVEYING) {
        column->scaled = true;
        column->scale = scale;
        if (!table->unweighed && value > column->largest) column->largest = value;
        return cell_number(table, "");
    }
    Quantity number;
    if (table->units_row == UNITS_NEVER || !has_fixed_units(table))
        number = with_own_unit(table->style, scale, value, column->room);
    else if (table->style->csv)
        number = number_for_csv(scale, value, column_unit_of(table, column));
    else
        number = number_in_unit(scale, value, column_unit_of(table, column), column->room);
    cell_number(table, number.text);
}

void table_line(Table *table, const char *before, const char *text, const char *after) {
    if (table->pass != TABLE_PRINTING || table->style->csv) return;
    int room = table->style->width - (int)(strlen(before) + strlen(after));
    char *name = name_shortened(text, table->style->width ? room : 0);
    fprintf(table->stream, "%s%s%s\n", before, name, after);
    free(name);
}

void table_weigh_rows(Table *table, bool weighed) { table->unweighed = !weighed; }

static void put_titles(Table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        const char *title =
            table->style->csv && column->csv_title ? column->csv_title : column->title;
        int cut = column->cut;
        column->cut = 0;
        put_cell(table, title ? title : "", true);
        column->cut = cut;
    }
    if (!has_fixed_units(table) || table->units_row == UNITS_NEVER) return;
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        const char *unit = column->unit ? column->unit : "";
        put_cell(table,
                 column->scaled ? number_unit_name(column->scale, column_unit_of(table, column))
                                : unit,
                 false);
    }
}

// The room that the columns leave on the terminal; negative if they take more.
static int room_left(const Table *table) {
    int room = table->style->width;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column->hidden) room -= column->width ? column->width : GAP;
    }
    return room;
}

// Narrows the columns, and hides spare ones until the rest fit. Returns how many it hid.
static int fit_terminal(Table *table) {
    int name_needs = 0, wanted = table->style->brief ? BRIEF_NAME_ROOM : NAME_ROOM;
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        if (column->width)
            column->width = column->longest + (i ? GAP : 0);
        else if (!column->hidden)
            name_needs = column->longest < wanted ? column->longest : wanted;
    }
    for (int hidden = 0;; hidden++) {
        table->name_room = room_left(table);
        Column *sparest = NULL;
        for (size_t i = 0; i < table->column_count; i++) {
            Column *column = &table->columns[i];
            if (!column->hidden && column->spare > (sparest ? sparest->spare : 0)) sparest = column;
        }
        if (table->name_room >= name_needs || !sparest) return hidden;
        sparest->hidden = true;
    }
}

bool table_print(Table *table, void (*make_rows)(Table *table, const void *data),
                 const void *data) {
    const TextStyle *style = table->style;
    for (size_t i = 0; i < table->column_count; i++) {
        int room = table->columns[i].width - GAP;
        table->columns[i].room = room > LEAST_NUMBER_ROOM ? room : LEAST_NUMBER_ROOM;
    }
    table->pass = TABLE_SURVEYING;
    make_rows(table, data);
    if (!table->rows) return false;
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        column->hidden = (style->csv ? column->text_only : !column->title) ||
                         (column->optional && !column->used);
        if (column->grows && (int)strlen(column->title) > column->longest)
            column->longest = (int)strlen(column->title);
        if (column->grows && column->width < column->longest + GAP)
            column->width = column->longest + GAP;
    }
    int hidden = 0;
    if (style->width && !style->csv) {
        table->pass = TABLE_SIZING;
        put_titles(table);
        make_rows(table, data);
        hidden = fit_terminal(table);
    }
    table->pass = TABLE_PRINTING;
    put_titles(table);
    make_rows(table, data);
    if (hidden && !style->brief)
        fprintf(table->stream, "(%d more columns need a wider terminal, or --csv)\n", hidden);
    return true;
}
