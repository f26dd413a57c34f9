// The unified-memory table.
#include <math.h>

#include "base/memory.h"
#include "report/text/sheet.h"

// In nvprof's order.
static const struct {
    const char *name;
    ManagedKind kind;
    bool has_sizes;
} rows[] = {
    {"Host To Device", MANAGED_HTOD, true},
    {"Device To Host", MANAGED_DTOH, true},
    {"Gpu page fault groups", MANAGED_GPU_FAULT, false},
    {"Page throttles", MANAGED_THROTTLING, false},
    {"Memory thrashes", MANAGED_THRASHING, true},
    {"Remote mapping from device", MANAGED_REMOTE_MAP_FROM, true},
    {"Remote mapping to device", MANAGED_REMOTE_MAP, true},
    {"Transfers from Device", MANAGED_DTOD_FROM, true},
    {"Transfers to Device", MANAGED_DTOD, true},
};

// The lines under the table.
static const struct {
    const char *name;
    ManagedKind kind;
} host_lines[] = {
    {"Page faults", MANAGED_CPU_FAULT},
    {"thrashes", MANAGED_CPU_THRASHING},
    {"throttles", MANAGED_CPU_THROTTLING},
};

static bool is_of_host(const Total *total) {
    for (size_t i = 0; i < COUNT_OF(host_lines); i++)
        if (total->subkind == host_lines[i].kind) return true;
    return false;
}

static bool is_sheets_managed(const Sheet *sheet, const Total *total) {
    return total->pid == sheet->pid && total->kind == TOTAL_MANAGED;
}

static void put_managed_row(const Sheet *sheet, Table *table, const Total *total, size_t row) {
    cell_text(table, sheet_device_name(sheet, total->device));
    if (rows[row].has_sizes) {
        double amount = as_double(total->amount);
        cell_integer(table, total->calls);
        cell_scaled(table, SCALE_BYTES, floor(amount / (double)total->calls));
        cell_scaled(table, SCALE_BYTES, as_double(total->least));
        cell_scaled(table, SCALE_BYTES, as_double(total->most));
        cell_scaled(table, SCALE_BYTES, amount);
    } else if (sheet->style->csv && sheet->style->nvprof) {
        // nvprof's own slip, which scripts read: the count stands under Total Size.
        cells_empty(table, 4);
        cell_scaled(table, SCALE_BYTES, as_double(total->calls));
    } else {
        cell_integer(table, total->calls);
        cells_empty(table, 4);
    }
    bool instant = total->subkind == MANAGED_THRASHING || total->subkind == MANAGED_REMOTE_MAP ||
                   total->subkind == MANAGED_REMOTE_MAP_FROM;
    cell_scaled(table, SCALE_TIME, instant ? UNKNOWN(double) : as_double(total->time));
    cell_text(table, rows[row].name);
}

// The next device after `after` that has a row, or NO_DEVICE.
static int64_t next_device(const Sheet *sheet, int64_t after) {
    int64_t next = NO_DEVICE;
    arreach(total, sheet->profile->totals) {
        if (is_sheets_managed(sheet, total) && !is_of_host(total) && total->device > after &&
            (next == NO_DEVICE || total->device < next))
            next = total->device;
    }
    return next;
}

typedef struct {
    const Sheet *sheet;
    int64_t first, last; // devices
} ManagedPart;

static void put_managed_rows(Table *table, const void *data) {
    const ManagedPart *part = data;
    const Sheet *sheet = part->sheet;
    for (int64_t device = part->first; device != NO_DEVICE && device <= part->last;
         device = next_device(sheet, device))
        for (size_t row = 0; row < COUNT_OF(rows); row++) arreach(total, sheet->profile->totals) {
                if (is_sheets_managed(sheet, total) && total->device == device &&
                    total->subkind == rows[row].kind)
                    put_managed_row(sheet, table, total, row);
            }
}

static void print_managed_table(const ManagedPart *part) {
    Column columns[] = {{.csv_title = "Device"},
                        {"Count", .width = 8},
                        {"Avg Size", .width = 10},
                        {"Min Size", .width = 10, .spare = 2},
                        {"Max Size", .width = 10, .spare = 1},
                        {"Total Size", .width = 12},
                        {"Total Time", .width = 12},
                        {"Name", .csv_title = ""}};
    Table table = SHEET_TABLE(part->sheet, columns);
    table.units_row = UNITS_NEVER;
    table_print(&table, put_managed_rows, part);
}

static void print_managed_devices(const Sheet *sheet, int64_t first, int64_t last) {
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "Unified Memory profiling result:");
    if (sheet->style->csv) return print_managed_table(&(ManagedPart){sheet, first, last});
    for (int64_t device = first; device != NO_DEVICE && device <= last;
         device = next_device(sheet, device)) {
        fprintf(sheet->stream, "Device \"%s\"\n", sheet_device_name(sheet, (uint32_t)device));
        print_managed_table(&(ManagedPart){sheet, device, device});
    }
}

void print_managed(const Sheet *sheet, int64_t device) {
    if (device != ALL_DEVICES) {
        if (next_device(sheet, device - 1) == device) print_managed_devices(sheet, device, device);
        return;
    }
    int64_t counts[MANAGED_KINDS] = {0}, first = next_device(sheet, NO_DEVICE);
    bool any_on_host = false;
    arreach(total, sheet->profile->totals) {
        if (!is_sheets_managed(sheet, total) || !is_of_host(total)) continue;
        counts[total->subkind] = total->amount > 0 ? total->amount : total->calls;
        any_on_host |= counts[total->subkind] != 0;
    }
    if (first != NO_DEVICE || any_on_host) print_managed_devices(sheet, first, UINT32_MAX);
    for (size_t i = 0; i < COUNT_OF(host_lines); i++)
        if (counts[host_lines[i].kind])
            fprintf(sheet->stream, "Total CPU %s: %lld\n", host_lines[i].name,
                    (long long)counts[host_lines[i].kind]);
}
