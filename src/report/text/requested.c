// The tables of --events and --metrics.
#include <math.h>

#include "base/memory.h"
#include "profile/source.h"
#include "report/text/metric_cells.h"
#include "report/text/sheet.h"

typedef struct {
    const Sheet *sheet;
    Selection selection;
    KernelSamples *kernels;
    bool events; // which of the two summaries is being made
    struct {
        uint32_t key; // a correlation
        Time value;
    } * durations;
} Requested;

// ---- A row for each kernel and metric ----

// nvprof's average throughput is all the bytes over all the time.
static double average_of(Requested *requested, const KernelSamples *kernel, const Selected *item,
                         const MetricStat *stat) {
    double millibytes = 0, milliseconds = 0, rate;
    arreach(sample, item->metric.unit == UNIT_THROUGHPUT ? kernel->samples : NULL) {
        double duration = 1e-6 * (double)hmget(requested->durations, (*sample)->correlation);
        if (!selection_value(&requested->selection, item, *sample, &rate, NULL)) continue;
        if (duration <= 0) return metric_average(stat);
        millibytes += floor(rate * duration);
        milliseconds += duration;
    }
    return milliseconds > 0 ? floor(millibytes / milliseconds) : metric_average(stat);
}

static void put_metric_row(Requested *requested, Table *table, const KernelSamples *kernel,
                           const Selected *item, int64_t launches, const MetricStat *stat) {
    const Sheet *sheet = requested->sheet;
    const Metric *metric = &item->metric;
    cell_text(table, sheet_device_name(sheet, kernel->key.device));
    cell_text(table, sheet_kernel_name(sheet, kernel->key.kernel));
    cell_integer(table, launches);
    cell_text(table, metric->name);
    if (metric->unit == UNIT_EVENT)
        cell_empty(table);
    else
        cell_text(table, metric->description);
    const double values[] = {stat->min, stat->max, average_of(requested, kernel, item, stat)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        cell_metric(table, metric, stat->launches ? values[i] : UNKNOWN(double));
    if (metric->unit == UNIT_EVENT)
        cell_metric(table, metric, stat->sum);
    else
        cell_empty(table);
    if (sheet->style->nvprof)
        cell_empty(table);
    else
        cell_text(table, source_name(stat->source));
}

static void put_device_metrics(Requested *requested, Table *table, uint32_t device) {
    const Sheet *sheet = requested->sheet;
    bool device_named = false;
    for (ptrdiff_t i = 0; i < hmlen(requested->kernels); i++) {
        const KernelSamples *kernel = &requested->kernels[i];
        if (kernel->key.pid != sheet->pid || kernel->key.device != device) continue;
        bool kernel_named = false;
        arreach(item, requested->selection.items) {
            if ((item->metric.unit == UNIT_EVENT) != requested->events) continue;
            MetricStat stat;
            int64_t launches = selection_stat(&requested->selection, item, kernel, &stat);
            if (!launches) continue;
            if (!device_named)
                table_line(table, "Device \"", sheet_device_name(sheet, device), "\"");
            if (!kernel_named)
                table_line(table, "    Kernel: ", sheet_kernel_name(sheet, kernel->key.kernel), "");
            device_named = kernel_named = true;
            put_metric_row(requested, table, kernel, item, launches, &stat);
        }
    }
}

static void put_metric_summary(Table *table, const void *data) {
    Requested *requested = (Requested *)data;
    for (int64_t done = NO_DEVICE, next = 0; next != NO_DEVICE; done = next) {
        next = NO_DEVICE;
        for (ptrdiff_t i = 0; i < hmlen(requested->kernels); i++) {
            int64_t device = requested->kernels[i].key.device;
            if (device > done && (next == NO_DEVICE || device < next)) next = device;
        }
        if (next != NO_DEVICE) put_device_metrics(requested, table, (uint32_t)next);
    }
}

// Into a string, because the heading stands only if there are rows. The caller frees it.
static char *summary_text(const Requested *requested) {
    Column columns[] = {
        {.csv_title = "Device"},
        {.csv_title = "Kernel"},
        {"Invocations", .width = 11},
        {requested->events ? "Event Name" : "Metric Name", .width = 42, .grows = true},
        {"Metric Description", .width = 42, .grows = true, .optional = true, .spare = 4},
        {"Min", .width = 12, .spare = 2},
        {"Max", .width = 12, .spare = 1},
        {"Avg", .width = 12},
        {"Total", .width = 12, .optional = true},
        {"Source", .width = 11, .optional = true, .spare = 3}};
    char *text;
    size_t size;
    Table table = SHEET_TABLE(requested->sheet, columns);
    table.stream = open_memstream(&text, &size);
    table.units_row = UNITS_NEVER;
    table_print(&table, put_metric_summary, requested);
    fclose(table.stream);
    return text;
}

static bool print_metric_summaries(Requested *requested) {
    const Sheet *sheet = requested->sheet;
    bool printed = false;
    for (int events = 1; events >= 0; events--) {
        requested->events = events;
        char *text = summary_text(requested);
        if (*text) {
            if (printed) fputc('\n', sheet->stream);
            sheet_heading(sheet, "%s result:", events ? "Event" : "Metric");
            fputs(text, sheet->stream);
            printed = true;
        }
        free(text);
    }
    return printed;
}

// ---- A row for each launch ----

static void put_launch_metrics(Table *table, const void *data) {
    const Requested *requested = data;
    const Sheet *sheet = requested->sheet;
    arreach(sample, sheet->profile->samples) {
        double value;
        bool any = false;
        arreach(item, requested->selection.items) {
            any = any || (sample->pid == sheet->pid &&
                          selection_value(&requested->selection, item, sample, &value, NULL));
        }
        if (!any) continue;
        cell_text(table, sheet_device_name(sheet, sample->device));
        sheet_id_cell(sheet, table, LABEL_CONTEXT, sample->context);
        sheet_id_cell(sheet, table, LABEL_STREAM, sample->stream);
        cell_text(table, sheet_kernel_name(sheet, sample->kernel));
        cell_integer(table, sample->correlation);
        cells_of_sample(table, &requested->selection, sample);
    }
}

static bool print_launch_metrics(const Requested *requested) {
    const Column first[] = {{"Device", .width = 15, .cut = 15, .spare = 2},
                            {"Context", .width = 10, .cut = 8, .spare = 3},
                            {"Stream", .width = 10, .cut = 8, .spare = 1},
                            {"Kernel", .width = 22, .cut = 20},
                            {.csv_title = "Correlation_ID"}};
    Column *columns = NULL;
    for (size_t i = 0; i < COUNT_OF(first); i++) arrput(columns, first[i]);
    add_metric_columns(&columns, &requested->selection);
    Table table = {requested->sheet->stream, requested->sheet->style, columns, arrlenu(columns),
                   .units_row = UNITS_ALWAYS};
    bool printed = table_print(&table, put_launch_metrics, requested);
    arrfree(columns);
    return printed;
}

void print_requested(const Sheet *sheet) {
    Requested requested = {sheet,
                           .selection = selection_of(sheet->profile, sheet->report->metrics)};
    requested.kernels = selection_kernels(&requested.selection, false);
    bool of_nvprof =
        sheet->style->nvprof && profile_has_trait(sheet->profile, TRAIT_TRACE_BESIDE_COUNTERS);
    arreach(kernel, of_nvprof ? sheet->profile->kernels : NULL) {
        if (kernel->pid == sheet->pid)
            hmput(requested.durations, kernel->correlation, DURATION(kernel));
    }
    bool by_launch = sheet->style->gpu_trace && sheet->profile->samples;
    if (!(by_launch ? print_launch_metrics(&requested) : print_metric_summaries(&requested)))
        fputs("No events/metrics were profiled.\n", sheet->stream);
    selection_kernels_free(requested.kernels);
    selection_free(&requested.selection);
    hmfree(requested.durations);
}
