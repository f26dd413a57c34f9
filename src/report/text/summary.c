// The summary: totals of kernels, copies and calls.
#include <math.h>

#include "base/memory.h"
#include "profile/totals.h"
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
    arreach(total, group->totals) whole += total->time > 0 ? (double)total->time : 0;
    // In CSV, only the label of a range keeps its colon.
    bool csv = sheet->style->csv, is_range = group->label[0] == 'R';
    Quantity label = number_printf("%s%s", group->label, csv && !is_range ? "" : ":");
    arreach(total, group->totals) {
        if (sheet->style->brief && total - group->totals == BRIEF_ROWS)
            return sheet_more_rows(table, arrlen(group->totals) - BRIEF_ROWS);
        double time = total->time < 0 ? NAN : (double)total->time;
        cell_text(table, csv || total == group->totals ? label.text : "");
        cell_percent(table, 100 * time / whole);
        cell_scaled(table, SCALE_TIME, time);
        cell_integer(table, total->calls);
        cell_scaled(table, SCALE_TIME, total->calls > 0 ? floor(time / (double)total->calls) : NAN);
        cell_scaled(table, SCALE_TIME, (double)total->shortest);
        cell_scaled(table, SCALE_TIME, (double)total->longest);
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

// The sheet's totals of GPU work, or of calls. `device` is UNKNOWN for all together.
static Total *sheet_totals_of(const Sheet *sheet, bool calls, int64_t device) {
    Total *totals = NULL;
    TotalPlace *places = NULL;
    arreach(total, sheet->profile->totals) {
        if (total->pid != sheet->pid || total->kind == TOTAL_MANAGED ||
            (total->kind == TOTAL_CALL) != calls || (device != UNKNOWN && total->device != device))
            continue;
        Total merged = *total;
        merged.device = 0;
        totals_add(&totals, &places, &merged);
    }
    totals_sort(totals, &places);
    hmfree(places);
    return totals;
}

static void print_one_summary(const Sheet *sheet, bool work, bool calls, int64_t device) {
    Total *on_gpu = work ? sheet_totals_of(sheet, false, device) : NULL;
    Total *on_host = calls ? sheet_totals_of(sheet, true, UNKNOWN) : NULL;
    if (work && !on_gpu) fputs("No kernels were profiled.\n", sheet->stream);
    const TotalGroup groups[] = {{"GPU activities", on_gpu, true}, {"API calls", on_host, !on_gpu}};
    print_total_groups(sheet, groups, COUNT_OF(groups));
    if (calls && !on_host) fputs("No API activities were profiled.\n", sheet->stream);
    arrfree(on_gpu);
    arrfree(on_host);
}

static int by_device_id(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

// Those that the file describes, and those that only its work names; in order, and some twice.
static uint32_t *sheet_devices_of(const Sheet *sheet) {
    uint32_t *ids = NULL;
    arreach(device, sheet->style->nvprof ? sheet->profile->devices : NULL) {
        if (device->pid == sheet->pid) arrput(ids, device->id);
    }
    arreach(total, sheet->profile->totals) {
        if (total->pid == sheet->pid && total->kind <= TOTAL_COPY) arrput(ids, total->device);
    }
    arrsort(ids, by_device_id);
    return ids;
}

static void print_each_gpu(const Sheet *sheet) {
    uint32_t *ids = sheet_devices_of(sheet);
    arreach(id, ids) {
        if (id > ids && *id == id[-1]) continue;
        fputc('\n', sheet->stream);
        sheet_heading(sheet, "Device \"%s\"", sheet_device_name(sheet, *id));
        print_one_summary(sheet, true, false, *id);
        print_sensors(sheet, *id);
        print_managed(sheet, *id);
    }
    arrfree(ids);
    if (sheet->style->api_summary && !sheet->style->nvprof) {
        fputc('\n', sheet->stream);
        print_one_summary(sheet, false, true, UNKNOWN);
    }
}

void print_summary(const Sheet *sheet) {
    const TextStyle *style = sheet->style;
    if (style->summary_per_gpu) return print_each_gpu(sheet);
    print_one_summary(sheet, style->gpu_summary, style->api_summary, UNKNOWN);
    if (style->gpu_summary) {
        print_sensors(sheet, UNKNOWN);
        print_managed(sheet, UNKNOWN);
    }
    if (style->brief)
        print_range_overview(sheet);
    else
        print_ranges(sheet);
    if (style->gpu_summary && !style->nvprof && !style->csv) print_operators(sheet);
}
