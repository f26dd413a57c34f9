// The table of --print-source-lines: what each line of each kernel did.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "metrics/stalls.h"
#include "report/text/sheet.h"

// Each column is the sum of two counts.
static const struct {
    const char *title;
    Count counts[2];
    int spare;
} shown[] = {
    {"Instructions", {COUNT_INSTRUCTIONS, COUNT_KINDS}, 3},
    {"Global", {COUNT_GLOBAL_LOAD_REQUESTS, COUNT_GLOBAL_STORE_REQUESTS}, 1},
    {"Sectors", {COUNT_GLOBAL_LOAD_SECTORS, COUNT_GLOBAL_STORE_SECTORS}, 0},
    {"Ideal", {COUNT_GLOBAL_LOAD_IDEAL_SECTORS, COUNT_GLOBAL_STORE_IDEAL_SECTORS}, 0},
    {"Shared", {COUNT_SHARED_LOAD_REQUESTS, COUNT_SHARED_STORE_REQUESTS}, 1},
    {"Conflicts", {COUNT_SHARED_LOAD_CONFLICTS, COUNT_SHARED_STORE_CONFLICTS}, 0},
    {"Local", {COUNT_LOCAL_LOAD_REQUESTS, COUNT_LOCAL_STORE_REQUESTS}, 2},
    {"Divergent", {COUNT_DIVERGENT_BRANCHES, COUNT_KINDS}, 2},
};

typedef struct {
    const Sheet *sheet;
    SourceLine *lines;
} SourceLineRows;

static double count_on_line(const SourceLine *line, Count count) {
    return count < COUNT_KINDS && line->counts[count] > 0 ? line->counts[count] : 0;
}

static void put_line_time(Table *table, const SourceLine *line) {
    double ns = line->estimates[LINE_TIME];
    if (table->style->csv && is_known(line->time_percent)) {
        cell_real(table, line->time_percent, 6);
        if (is_known(ns))
            cell_real(table, ns, 0);
        else
            cell_empty(table);
    } else {
        cell_percent(table, line->time_percent);
        cell_scaled(table, SCALE_TIME, round(ns));
    }
}

static void put_source_line_rows(Table *table, const void *data) {
    const SourceLineRows *all = data;
    const Sheet *sheet = all->sheet;
    arreach(line, all->lines) {
        const char *kernel = sheet_kernel_name(sheet, line->kernel);
        if (line == all->lines || line->kernel != line[-1].kernel)
            table_line(table, "Kernel: ", kernel, "");
        cell_text(table, kernel);
        put_line_time(table, line);
        for (size_t i = 0; i < COUNT_OF(shown); i++) {
            double sum =
                count_on_line(line, shown[i].counts[0]) + count_on_line(line, shown[i].counts[1]);
            if (sum > 0)
                cell_number(table, number_printf("%.0f", sum).text);
            else
                cell_empty(table);
        }
        StallShare *stalls = stalls_of_line(line);
        char *waits = stalls ? xasprintf("%s (%.0f%%)", stalls->cause, stalls->percent) : NULL;
        if (waits)
            cell_text(table, waits);
        else
            cell_empty(table);
        free(waits);
        arrfree(stalls);
        const char *file = profile_string(sheet->profile, line->file);
        char *place =
            line->line ? xasprintf("%s:%u", sheet->style->csv ? file : basename(file), line->line)
                       : xstrdup("(build with -lineinfo)");
        cell_text(table, place);
        free(place);
    }
}

void print_source_lines(const Sheet *sheet) {
    SourceLineRows all = {sheet, source_lines_of(sheet->profile, sheet->pid)};
    enum { FIRST_COUNT = 3 };
    Column columns[FIRST_COUNT + COUNT_OF(shown) + 2] = {
        {.csv_title = "Kernel"},
        {"Time(%)", .width = 9, .optional = true},
        {"Time", "Time(ns)", .width = 10, .optional = true, .spare = 4}};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        columns[FIRST_COUNT + i] = (Column){shown[i].title, .width = 12, .grows = true,
                                            .optional = true, .spare = shown[i].spare};
    columns[FIRST_COUNT + COUNT_OF(shown)] =
        (Column){"Warps wait for", .width = 16, .grows = true, .optional = true};
    columns[FIRST_COUNT + COUNT_OF(shown) + 1].title = "Line";
    Table table = SHEET_TABLE(sheet, columns);
    table.units_row = UNITS_NEVER;
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "Source lines:");
    if (!table_print(&table, put_source_line_rows, &all))
        fputs("No source lines were counted: they need --deep or --backend soft.\n", sheet->stream);
    arrfree(all.lines);
}
