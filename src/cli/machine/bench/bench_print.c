// Prints the result of `warpsight bench`, from one table of its figures.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "cli/machine/bench/bench.h"
#include "cli/machine/query.h"

typedef enum { IN_TIME, IN_BYTES, IN_FLOPS, IN_GAIN } BenchUnit;
typedef enum { BY_NOTHING, BY_SIZE, BY_STREAMS, BY_PEER } BenchParameter;

typedef struct {
    const char *section; // NULL continues the one before
    const char *name, *label;
    BenchUnit measure;
    Limit limit;
    BenchParameter parameter;
} BenchRow;

static const BenchRow rows[] = {
    {"Start-up", "driver_start", "starting the driver", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {NULL, "context_creation", "creating the context", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {NULL, "first_allocation", "first cudaMalloc", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {NULL, "later_allocation", "second cudaMalloc", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {"Launching an empty kernel", "launch", "back to back", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {NULL, "launch_and_wait", "and waiting for it", IN_TIME, LIMIT_NONE, BY_NOTHING},
    {"Host to device", "pageable_upload", "pageable", IN_BYTES, LIMIT_LINK, BY_SIZE},
    {NULL, "pinned_upload", "pinned", IN_BYTES, LIMIT_LINK, BY_SIZE},
    {"Device to host", "pageable_download", "pageable", IN_BYTES, LIMIT_LINK, BY_SIZE},
    {NULL, "pinned_download", "pinned", IN_BYTES, LIMIT_LINK, BY_SIZE},
    {"Pinning host memory", "pinning", "and unpinning it", IN_TIME, LIMIT_NONE, BY_SIZE},
    {"Device memory", "device_copy", "copy, bytes read plus written", IN_BYTES, LIMIT_MEMORY,
     BY_NOTHING},
    {NULL, "device_read", "read by a kernel", IN_BYTES, LIMIT_MEMORY, BY_NOTHING},
    {"To another GPU", "peer_copy", "directly", IN_BYTES, LIMIT_NONE, BY_PEER},
    {NULL, "peer_copy_through_host", "through the host", IN_BYTES, LIMIT_LINK, BY_PEER},
    {"Managed memory to the device", "managed_fault", "by page faults", IN_BYTES, LIMIT_LINK,
     BY_NOTHING},
    {NULL, "managed_prefetch", "by prefetch", IN_BYTES, LIMIT_LINK, BY_NOTHING},
    {"Overlap of upload, kernel and download", "overlap", "gain", IN_GAIN, LIMIT_OVERLAP,
     BY_STREAMS},
    {"Arithmetic", "fp32", "FP32 multiply-add", IN_FLOPS, LIMIT_FP32, BY_NOTHING},
    {NULL, "fp64", "FP64 multiply-add", IN_FLOPS, LIMIT_FP64, BY_NOTHING},
};

static Quantity format_figure(BenchUnit measure, double value) {
    Quantity shown;
    if (measure == IN_TIME) return units_time(value * 1e9);
    if (measure == IN_BYTES) return units_rate(value);
    if (measure == IN_FLOPS)
        snprintf(shown.text, sizeof shown.text, "%.3g TFLOP/s", value / 1e12);
    else
        snprintf(shown.text, sizeof shown.text, "%.2f times", value);
    return shown;
}

static void print_figure(const BenchRow *row, const CardFigure *figure, double limit) {
    long long parameter = figure->parameter;
    int width = printf("  %s", row->label);
    if (row->parameter == BY_SIZE) width += printf(", %s", units_bytes((double)parameter).text);
    if (row->parameter == BY_PEER) width += printf(" to GPU %lld", parameter);
    if (row->parameter == BY_STREAMS)
        width += printf(" with %lld stream%s", parameter, parameter == 1 ? "" : "s");
    printf("%*s", 52 - width, format_figure(row->measure, figure->value).text);
    if (is_known(limit))
        printf("%15s%7.0f%%", format_figure(row->measure, limit).text, 100 * figure->value / limit);
    putchar('\n');
}

void bench_print_text(const BenchResult *result) {
    char *name = text_clean(result->gpu->name, strlen(result->gpu->name));
    printf("GPU %d: %s\n%52s%15s%8s\n", result->gpu->ordinal, name, "measured", "limit", "share");
    free(name);
    bool empty = false; // the section so far
    for (const BenchRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->section) puts(row->section);
        empty = empty || row->section;
        arreach(figure, result->figures) {
            if (strcmp(figure->name, row->name) != 0) continue;
            print_figure(row, figure, result->limits[row->limit]);
            empty = false;
        }
        if (empty && (row + 1 == rows + COUNT_OF(rows) || row[1].section))
            puts(row->parameter == BY_PEER ? "  unavailable: there is no other usable GPU"
                                           : "  unavailable on this GPU");
    }
    printf("The software device's model\n  %d of %d constants measured\n",
           card_measured_constants(&result->card, CARD_CONSTANTS), CARD_CONSTANTS);
    for (int i = 0; i < CARD_CONSTANTS; i++)
        if (!card_constant_is_measured(&result->card, i))
            printf("  derived: %s\n", card_constant_name(i));
    if (result->kept)
        printf("\nKept in %s. Findings for this model of card now use these figures.\n",
               result->kept);
    if (result->copy || result->kept)
        printf("To model this card on any machine: warpsight --gpu %s ./app\n",
               result->copy ? result->copy : result->kept);
}

static void write_figure(JsonWriter *json, const BenchRow *row, const CardFigure *figure,
                         double limit) {
    static const char *const units[] = {"ns", "bytes_per_second", "flops", "ratio"};
    static const char *const parameters[] = {NULL, "bytes", "streams", "peer"};
    json_begin_object(json, NULL);
    json_string(json, "name", row->name);
    if (row->parameter) json_integer(json, parameters[row->parameter], figure->parameter);
    json_number(json, "value",
                row->measure == IN_TIME ? round(figure->value * 1e9) : figure->value);
    json_number(json, "limit", limit);
    json_string(json, "unit", units[row->measure]);
    json_end_object(json);
}

void bench_print_json(const BenchResult *result) {
    JsonWriter *json = query_json_begin(JSON_INDENTED);
    json_integer(json, "device", result->gpu->ordinal);
    query_json_text(json, "name", result->gpu->name);
    query_json_text(json, "kept_in", result->kept);
    query_json_text(json, "card_file", result->copy ? result->copy : result->kept);
    json_begin_array(json, "figures");
    for (const BenchRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        arreach(figure, result->figures) {
            if (strcmp(figure->name, row->name) == 0)
                write_figure(json, row, figure, result->limits[row->limit]);
        }
    }
    json_end_array(json);
    query_json_end(json);
}
