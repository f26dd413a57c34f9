// --json: the whole report for scripts. docs/json.md describes it; it only ever grows.
#include <math.h>

#include "base/json.h"
#include "base/memory.h"
#include "metrics/lines.h"
#include "metrics/selection.h"
#include "profile/source.h"
#include "report/json/breakdown.h"
#include "report/json/cards.h"
#include "report/json/job.h"
#include "report/json/stalls.h"
#include "report/report.h"
#include "version.h"

enum { SCHEMA = 1 };

typedef struct {
    JsonWriter *json;
    const Profile *profile;
    Selection selection;
    KernelSamples *samples;
    SourceLine *lines;
} Document;

static const char *string_or_null(const Profile *profile, Text text) {
    return text ? profile_string(profile, text) : NULL;
}

static void put_times(JsonWriter *json, const Total *total) {
    json_amount(json, "calls", total->calls);
    json_amount(json, "total_ns", total->time);
    json_amount(json, "min_ns", total->shortest);
    json_amount(json, "max_ns", total->longest);
}

static void put_metric(JsonWriter *json, const char *name, const MetricStat *stat, int64_t launches,
                       const char *reason) {
    json_begin_object(json, name);
    json_number(json, "min", reason ? UNKNOWN(double) : stat->min);
    json_number(json, "max", reason ? UNKNOWN(double) : stat->max);
    json_number(json, "avg", reason ? UNKNOWN(double) : metric_average(stat));
    json_string(json, "source", launches ? source_name(stat->source) : NULL);
    json_integer(json, "launches", launches);
    if (reason) json_string(json, "reason", reason);
    json_end_object(json);
}

static void put_metrics(Document *document, Text symbol) {
    KernelSamples none = {.key.kernel = symbol};
    const KernelSamples *kernel = hmgetp_null(document->samples, none.key);
    json_begin_object(document->json, "metrics");
    struct {
        char *key;
    } *written = NULL; // inst_executed is both an event and a metric
    arreach(item, kernel ? document->selection.items : NULL) {
        MetricStat stat;
        int64_t launches = selection_stat(&document->selection, item, kernel, &stat);
        __typeof__(*written) name = {(char *)item->metric.name};
        if (!launches || shgeti(written, name.key) >= 0) continue;
        shputs(written, name);
        put_metric(document->json, name.key, &stat, launches,
                   stat.launches ? NULL : "the kernel does nothing that this is a share of");
    }
    shfree(written);
    json_end_object(document->json);
}

static void put_line_counts(JsonWriter *json, const SourceLine *line) {
    json_begin_object(json, "counts");
    for (Count count = 0; count < COUNT_KINDS; count++)
        if (line->counts[count] > 0) json_number(json, count_name(count), line->counts[count]);
    for (LineSum sum = LINE_TIME + 1; sum < LINE_SUM_KINDS; sum++)
        if (line->estimates[sum] > 0)
            json_number(json, line_sum_name(sum), ceil(line->estimates[sum]));
    json_end_object(json);
    json_begin_array(json, "estimated");
    for (Count count = 0; count < COUNT_KINDS; count++)
        if (line->is_estimated[count]) json_string(json, NULL, count_name(count));
    for (LineSum sum = LINE_TIME + 1; sum < LINE_SUM_KINDS; sum++)
        if (line->estimates[sum] > 0) json_string(json, NULL, line_sum_name(sum));
    json_end_array(json);
}

static void put_source_lines(const Document *document, Text symbol) {
    JsonWriter *json = document->json;
    json_begin_array(json, "lines");
    arreach(line, document->lines) {
        if (line->kernel != symbol) continue;
        json_begin_object(json, NULL);
        json_string(json, "file", string_or_null(document->profile, line->file));
        json_amount(json, "line", unknown_if_0(line->line));
        json_string(json, "source", source_name(line->source));
        json_number(json, "time_ns", round(line->estimates[LINE_TIME]));
        json_number(json, "time_percent", line->time_percent);
        put_line_counts(json, line);
        json_put_stalls(json, stalls_of_line(line));
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_kernel_total(Document *document, const Total *total) {
    JsonWriter *json = document->json;
    json_string(json, "name", profile_kernel_name(document->profile, total->name));
    json_string(json, "symbol", profile_string(document->profile, total->name));
    put_times(json, total);
    put_metrics(document, total->name);
    json_put_stalls(json,
                    stalls_of_kernel(document->selection.metrics, document->lines, total->name));
    put_source_lines(document, total->name);
}

static void put_copy_total(Document *document, const Total *total) {
    json_string(document->json, "kind", copy_kind_name(total->subkind));
    json_amount(document->json, "bytes", total->amount);
    put_times(document->json, total);
}

static void put_call_total(Document *document, const Total *total) {
    json_string(document->json, "name", profile_string(document->profile, total->name));
    put_times(document->json, total);
}

static void put_managed_total(Document *document, const Total *total) {
    static const char *const kinds[MANAGED_KINDS] = {
        "unknown",    "HtoD",       "DtoH", "cpu_faults",    "gpu_faults",     "thrashing",
        "throttling", "remote_map", "DtoD", "cpu_thrashing", "cpu_throttling", "remote_map_from",
        "DtoD_from"};
    bool faults = total->subkind == MANAGED_CPU_FAULT || total->subkind == MANAGED_GPU_FAULT;
    bool counted = faults || total->subkind == MANAGED_THROTTLING ||
                   total->subkind == MANAGED_CPU_THRASHING ||
                   total->subkind == MANAGED_CPU_THROTTLING;
    json_string(document->json, "kind", kinds[total->subkind]);
    json_amount(document->json, "bytes", counted ? UNKNOWN(int64_t) : total->amount);
    json_amount(document->json, "faults", faults ? total->amount : UNKNOWN(int64_t));
    put_times(document->json, total);
}

// Takes the vector.
static void put_totals(Document *document, const char *key, Total *totals,
                       void (*put)(Document *document, const Total *total)) {
    json_begin_array(document->json, key);
    arreach(total, totals) {
        json_begin_object(document->json, NULL);
        put(document, total);
        json_end_object(document->json);
    }
    json_end_array(document->json);
    arrfree(totals);
}

// With those that have counters and no record of their launches.
static Total *kernel_totals(const Document *document) {
    Total *totals = profile_totals(document->profile, TOTAL_KERNEL, ALL_PROCESSES);
    bool *listed = xcalloc(profile_text_count(document->profile), sizeof *listed);
    arreach(total, totals) listed[total->name] = true;
    for (ptrdiff_t i = 0; i < hmlen(document->samples); i++) {
        const KernelSamples *kernel = &document->samples[i];
        Total total = {.calls = kernel->samples ? arrlen(kernel->samples) : UNKNOWN(int64_t),
                       .time = UNKNOWN(Time),
                       .shortest = UNKNOWN(Time),
                       .longest = UNKNOWN(Time),
                       .name = kernel->key.kernel};
        if (!listed[total.name]) arrput(totals, total);
    }
    free(listed);
    return totals;
}

static void put_findings(JsonWriter *json, const Profile *profile, const Findings *findings) {
    json_begin_array(json, "findings");
    arreach(finding, findings->list) {
        json_begin_object(json, NULL);
        json_string(json, "rule", finding->rule);
        json_bool(json, "note", finding->is_note);
        json_string(json, "title", finding->title);
        json_string(json, "kernel",
                    finding->kernel ? profile_kernel_name(profile, finding->kernel) : NULL);
        json_string(json, "file", finding->file);
        json_amount(json, "line", unknown_if_0(finding->line));
        json_string(json, "caller", finding->caller);
        json_amount(json, "saving_ns", finding->saving);
        json_amount(json, "cost_ns", finding->cost);
        json_amount(json, "step_ns", unknown_if_0(finding->step));
        json_amount(json, "step_saving_ns", unknown_if_0(finding->step_saving));
        json_number(json, "waste", finding->waste > 0 ? finding->waste : UNKNOWN(double));
        json_string(json, "evidence", finding->evidence);
        json_string(json, "fix", finding->fix);
        json_string(json, "example", finding->example);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "unchecked");
    arreach(unchecked, findings->unchecked) {
        json_begin_object(json, NULL);
        json_string(json, "rule", unchecked->rule);
        json_string(json, "remedy", unchecked->remedy);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "roofline");
    arreach(point, findings->roofline) {
        json_begin_object(json, NULL);
        json_string(json, "kernel", profile_kernel_name(profile, point->kernel));
        json_string(json, "arithmetic", point->arithmetic);
        json_number(json, "flops", point->flops);
        json_number(json, "bytes", point->bytes);
        json_number(json, "duration_ns", round(point->seconds * 1e9));
        json_number(json, "peak_flops_per_second", point->peak_flops);
        json_number(json, "peak_bytes_per_second", point->peak_bytes);
        json_number(json, "tensor_busy", point->tensor_busy);
        json_string(json, "source", source_name(point->source));
        json_string(json, "busiest", point->busiest);
        json_number(json, "busy", point->busiest ? point->busy : UNKNOWN(double));
        json_string(json, "bound_by",
                    point->busiest && point->latency_bound ? "latency" : point->busiest);
        json_end_object(json);
    }
    json_end_array(json);
    json_amount(json, "recorded_ns", findings->recorded);
    json_amount(json, "replayed_ns", findings->replayed);
}

static void put_process(JsonWriter *json, const Profile *profile, const Process *process) {
    json_begin_object(json, NULL);
    json_integer(json, "pid", process->pid);
    json_amount(json, "rank", process->rank);
    json_string(json, "command", string_or_null(profile, process->command));
    json_string(json, "host", string_or_null(profile, process->host));
    json_amount(json, "total_ns", DURATION(process));
    json_bool(json, "partial", process->partial);
    json_amount(json, "dropped", process->dropped);
    json_begin_array(json, "devices");
    arreach(device, profile->devices) {
        if (device->pid != process->pid) continue;
        json_begin_object(json, NULL);
        json_integer(json, "id", device->id);
        json_string(json, "name", string_or_null(profile, device->name));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_processes_and_notices(JsonWriter *json, const Profile *profile) {
    json_begin_array(json, "processes");
    arreach(process, profile->processes) put_process(json, profile, process);
    json_end_array(json);
    json_begin_array(json, "notices");
    arreach(notice, profile->notices)
        json_string(json, NULL, profile_string(profile, notice->text));
    json_end_array(json);
}

static void put_sources(JsonWriter *json, const Profile *profile) {
    static const char *const keys[] = {
        [NUMBERS_TIMES] = "times", [NUMBERS_COUNTS] = "counts", [NUMBERS_TRAFFIC] = "traffic"};
    json_begin_object(json, "sources");
    for (NumberKind kind = 0; kind < COUNT_OF(keys); kind++) {
        NumberSource numbers = profile_source(profile, kind);
        json_begin_object(json, keys[kind]);
        json_string(json, "source", source_name(numbers.source));
        json_string(json, "reason", numbers.source == SOURCE_ABSENT ? numbers.reason : NULL);
        json_end_object(json);
    }
    json_end_object(json);
}

void json_report_write(const Report *report, FILE *stream, JsonStyle style) {
    const Profile *profile = report->profile;
    JsonWriter *json = json_open(stream, style);
    Document document = {json, profile, selection_of(profile, report->metrics),
                         .lines = source_lines_of(profile, ALL_PROCESSES)};
    document.samples = selection_kernels(&document.selection, true);
    json_begin_object(json, NULL);
    json_integer(json, "schema", SCHEMA);
    json_string(json, "version", WARPSIGHT_VERSION);
    json_string(json, "backend", profile_backend_name(profile));
    cards_write_json(profile, json);
    json_string(json, "origin", string_or_null(profile, profile->origin));
    put_sources(json, profile);
    json_bool(json, "partial", profile_is_partial(profile));
    json_amount(json, "launches_per_kernel", unknown_if_0(profile->launches_per_kernel));
    json_amount(json, "schedule", profile->schedule);
    breakdown_write_json(report, json);
    put_totals(&document, "kernels", kernel_totals(&document), put_kernel_total);
    put_totals(&document, "copies", profile_totals(profile, TOTAL_COPY, ALL_PROCESSES),
               put_copy_total);
    put_totals(&document, "api", profile_totals(profile, TOTAL_CALL, ALL_PROCESSES),
               put_call_total);
    put_totals(&document, "managed", profile_totals(profile, TOTAL_MANAGED, ALL_PROCESSES),
               put_managed_total);
    put_findings(json, profile, report->findings);
    put_processes_and_notices(json, profile);
    if (report->job) job_write_json(report->job, json);
    json_end_object(json);
    json_close(json);
    arrfree(document.lines);
    selection_kernels_free(document.samples);
    selection_free(&document.selection);
}

static void write_json_report(const Report *report, FILE *stream) {
    json_report_write(report, stream, JSON_INDENTED);
}

const Writer writer_json = {
    .name = "json", .help = "write the report as JSON", .write = write_json_report};
