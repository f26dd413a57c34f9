// The table of totals, which the summary and each NVTX range have.
#include <math.h>

#include "base/memory.h"
#include "report/text/sheet.h"

typedef struct {
    const Sheet *sheet;
    const TotalGroup *groups;
    size_t count;
} TotalGroups;

static void put_total_name(const Sheet *sheet, Table *table, const Total *total) {
    if (total->kind == TOTAL_COPY)
        cell_text(table, sheet_copy_name(total->subkind).text);
    else if (total->kind == TOTAL_KERNEL)
        cell_text(table, sheet_kernel_name(sheet, total->name));
    else
        cell_text(table, profile_string(sheet->profile, total->name));
}

static void put_total_group(const Sheet *sheet, Table *table, const TotalGroup *group) {
    double whole = 0;
    arreach(total, group->totals) whole += (double)known_or(total->time, 0);
    // In CSV, only the label of a range keeps its colon.
    bool csv = sheet->style->csv, is_range = group->label[0] == 'R';
    Quantity label = number_printf("%s%s", group->label, csv && !is_range ? "" : ":");
    arreach(total, group->totals) {
        if (sheet->style->brief && total - group->totals == BRIEF_ROWS)
            return sheet_more_rows(table, arrlen(group->totals) - BRIEF_ROWS);
        double time = as_double(total->time);
        cell_text(table, csv || total == group->totals ? label.text : "");
        cell_percent(table, 100 * time / whole);
        cell_scaled(table, SCALE_TIME, time);
        cell_integer(table, total->calls);
        cell_scaled(table, SCALE_TIME,
                    total->calls > 0 ? floor(time / (double)total->calls) : UNKNOWN(double));
        cell_scaled(table, SCALE_TIME, as_double(total->shortest));
        cell_scaled(table, SCALE_TIME, as_double(total->longest));
        put_total_name(sheet, table, total);
    }
}

static void put_total_groups(Table *table, const void *data) {
    const TotalGroups *all = data;
    for (size_t i = 0; i < all->count; i++) {
        table_weigh_rows(table, all->groups[i].sets_units);
        put_total_group(all->sheet, table, &all->groups[i]);
    }
}

void print_total_groups(const Sheet *sheet, const TotalGroup *groups, size_t count) {
    Column columns[] = {{"Type", .width = 16},
                        {"Time(%)", .width = 9, .unit = "%"},
                        {"Time", .width = 10},
                        {"Calls", .width = 10},
                        {"Avg", .width = 10, .spare = 1},
                        {"Min", .width = 10, .spare = 3},
                        {"Max", .width = 10, .spare = 2},
                        {.title = "Name"}};
    table_print(&(Table)SHEET_TABLE(sheet, columns), put_total_groups,
                &(TotalGroups){sheet, groups, count});
}
