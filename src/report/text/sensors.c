// The table of --system-profiling: clocks, temperature, power and fan.
#include "base/memory.h"
#include "report/text/sheet.h"

typedef struct {
    const Sheet *sheet;
    const Device *only; // NULL for all
} SensorPart;

static void put_device_sensors(const Sheet *sheet, Table *table, const Device *device) {
    static const char *const names[SENSOR_KINDS] = {"SM Clock (MHz)", "Memory Clock (MHz)",
                                                    "Temperature (C)", "Power (mW)", "Fan (%)"};
    MetricStat stats[SENSOR_KINDS] = {0};
    arreach(sensor, sheet->profile->sensors) {
        double value = sensor->value;
        if (sensor->pid == sheet->pid && sensor->device == device->id)
            metric_stat_add(&stats[sensor->kind],
                            &(MetricStat){value, value, value, 1, SOURCE_MEASURED});
    }
    for (SensorKind kind = 0; kind < SENSOR_KINDS; kind++) {
        const MetricStat *stat = &stats[kind];
        if (!stat->launches) continue;
        cell_text(table, names[kind]);
        cell_text(table, sheet_device_name(sheet, device->id));
        cell_integer(table, stat->launches);
        const double values[] = {metric_average(stat), stat->min, stat->max};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            cell_real(table, values[i], sheet->style->csv ? 6 : 2);
    }
}

static void put_sensor_rows(Table *table, const void *data) {
    const SensorPart *part = data;
    arreach(device, part->sheet->profile->devices) {
        if (device->pid == part->sheet->pid && (!part->only || device == part->only))
            put_device_sensors(part->sheet, table, device);
    }
}

static void print_sensor_table(const SensorPart *part) {
    Column columns[] = {{"", .width = 20},    {.csv_title = "Device"}, {"Count", .width = 10},
                        {"Avg", .width = 12}, {"Min", .width = 12},    {"Max", .width = 12}};
    Table table = SHEET_TABLE(part->sheet, columns);
    table.units_row = UNITS_NEVER;
    table_print(&table, put_sensor_rows, part);
}

// `device` is NULL for any.
static bool has_readings(const Sheet *sheet, const Device *device) {
    arreach(sensor, sheet->profile->sensors) {
        if (sensor->pid == sheet->pid && (!device || sensor->device == device->id)) return true;
    }
    return false;
}

void print_sensors(const Sheet *sheet, int64_t id) {
    const Device *only =
        id == ALL_DEVICES ? NULL : profile_device(sheet->profile, sheet->pid, (uint32_t)id);
    if ((id != ALL_DEVICES && !only) || !has_readings(sheet, only)) return;
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "System profiling result:");
    if (sheet->style->csv) return print_sensor_table(&(SensorPart){sheet, only});
    arreach(device, sheet->profile->devices) {
        if (device->pid != sheet->pid || (only && device != only) || !has_readings(sheet, device))
            continue;
        fprintf(sheet->stream, "Device \"%s\"\n", sheet_device_name(sheet, device->id));
        print_sensor_table(&(SensorPart){sheet, device});
    }
}
