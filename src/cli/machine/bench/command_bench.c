// `warpsight bench`: runs the probe on a GPU, shows its figures beside their limits, and keeps
// them.
#include <dlfcn.h>
#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/vec.h"
#include "cli/calibration.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/bench/bench.h"
#include "cli/machine/query.h"
#include "gpu/card_file.h"
#include "machine/cupti.h"
#include "version.h"

extern const Command command_bench;

static const char ABOUT[] =
    "Measures a GPU in a few seconds: start-up, launches, copies by size, pinning, device\n"
    "and peer bandwidth, managed memory, the gain from streams, and FP32 and FP64 peaks. The\n"
    "result is kept, and findings use it in place of nominal figures. It is a card file,\n"
    "with the constants of the time model, so --gpu FILE models this card on any machine.\n"
    "Run it while the GPU is idle.\n";

typedef struct {
    int64_t device;
    Destination *card_file, *json; // vectors
} BenchOptions;

static Fault keep_card_file(const GivenOption *given, Error *error) {
    Destination **files = given->member;
    arrfree(*files);
    destinations_add(files, (Destination){.kind = "card", .name = given->value});
    if (strcmp(given->value, "-") != 0) return option_check_name(given, error);
    return error_set(error, "%s takes the name of a file", given->spelling), FAULT_BAD_VALUE;
}

static const Option OPTIONS[] = {
    {"device", 0, "N", option_keep_whole, offsetof(BenchOptions, device),
     "measure this GPU, as CUDA numbers it (default 0)", .most = 9999},
    {"card-file", 'o', "FILE", keep_card_file, offsetof(BenchOptions, card_file),
     .help = "write the card file there too"},
    QUERY_OPTIONS(offsetof(BenchOptions, json), "print JSON"),
};

// NULL if there is none.
static const char *path_of_cupti(void) {
    Error missing;
    Dl_info library;
    return cupti_load(&missing) && dladdr(cupti.cuptiActivityEnable, &library) ? library.dli_fname
                                                                               : NULL;
}

static CardFigure *run_probe(const Gpu *gpu, Error *error) {
    char ordinal[16], *probe = file_installed_path(WARPSIGHT_PRIVATE_DIR "/warpsight-probe");
    snprintf(ordinal, sizeof ordinal, "%d", gpu->ordinal);
    int status = 0;
    char *output =
        process_output((const char *[]){probe, ordinal, path_of_cupti(), NULL}, &status, error);
    free(probe);
    if (!output) return NULL;
    CardFigure *figures = status == 0 ? figures_parse(output) : NULL;
    const char *reason = strstr(output, "error: ");
    if (!figures && reason)
        error_set(error, "%.*s", (int)strcspn(reason + 7, "\n"), reason + 7);
    else if (!figures)
        error_set(error, "the measuring program ended with status %d and no result", status);
    free(output);
    return figures;
}

static PcieLink link_of_gpu(const Gpu *gpu) {
    NvmlGpu *managed = NULL;
    Error unavailable;
    nvml_gpus(&managed, &unavailable);
    PcieLink link = nvml_pcie_link(nvml_find(managed, gpu->uuid, gpu->bus_id));
    arrfree(managed);
    return link;
}

static void find_hardware_limits(BenchResult *result, PcieLink link) {
    Properties properties = properties_of_gpu(result->gpu);
    // A GPU on the CPU's chip or module has a PCIe link in name only.
    bool bypasses_link =
        figures_value(result->figures, "pinned_upload") > (double)link.bytes_per_second;
    result->limits[LIMIT_NONE] = UNKNOWN(double);
    result->limits[LIMIT_LINK] = bypasses_link ? UNKNOWN(double) : as_double(link.bytes_per_second);
    result->limits[LIMIT_MEMORY] = as_double(properties.memory_bytes_per_second);
    result->limits[LIMIT_FP32] = as_double(properties.fp32_flops);
    result->limits[LIMIT_FP64] = as_double(properties.fp64_flops);
    result->limits[LIMIT_OVERLAP] = figures_value(result->figures, "overlap_limit");
}

static void print_card_file(const void *card, FILE *stream) { card_file_write(card, stream); }

static int measure_and_print(const Gpu *gpu, const BenchOptions *options) {
    Error error;
    console_note("measuring %s, which takes a few seconds", gpu->name);
    BenchResult result = {.gpu = gpu, .figures = run_probe(gpu, &error)};
    if (!result.figures)
        return console_error(EXIT_FAILURE,
                             "cannot measure GPU %d: %s. `warpsight doctor` may tell why",
                             gpu->ordinal, error.message);
    PcieLink link = link_of_gpu(gpu);
    find_hardware_limits(&result, link);
    result.card = figures_card(result.figures, gpu, link);
    char *kept = calibration_save(&result.card, &error);
    if (!kept) console_warning("the result is not kept: %s", error.message);
    result.kept = kept;
    bool written = destinations_write(options->card_file, print_card_file, &result.card, &error);
    if (written && options->card_file) result.copy = options->card_file->name;
    (options->json ? bench_print_json : bench_print_text)(&result);
    free(kept);
    free(result.card.text);
    arrfree(result.figures);
    return written ? EXIT_SUCCESS : console_error(EXIT_FAILURE, "%s", error.message);
}

static int report_no_gpu(const char *why, bool json) {
    if (json) {
        JsonWriter *writer = query_json_begin(JSON_INDENTED);
        query_json_text(writer, "error", why);
        json_begin_array(writer, "figures");
        json_end_array(writer);
        query_json_end(writer);
    }
    return console_error(
        EXIT_FAILURE,
        "there is no GPU to measure: %s. The software device only "
        "estimates, so it cannot stand in; `warpsight doctor` tells what is missing",
        why);
}

static int bench_device(const BenchOptions *options) {
    int status, ordinal = (int)options->device;
    Gpu *gpus = NULL;
    Error why;
    if (!destinations_claim(options->card_file, &why))
        status = console_error(EXIT_FAILURE, "%s", why.message);
    else if (driver_gpus(&gpus, &why) != GPU_USABLE)
        status = report_no_gpu(why.message, options->json != NULL);
    else if (ordinal >= arrlen(gpus))
        status = console_error(EXIT_USAGE, "there is no GPU %d: the last is %td", ordinal,
                               arrlen(gpus) - 1);
    else
        status = measure_and_print(&gpus[ordinal], options);
    arrfree(gpus);
    return status;
}

static int run_bench(int argc, char **argv) {
    BenchOptions options = {0};
    int status;
    if (command_read_options(&command_bench, argc, argv, &options, &status) &&
        query_begin(options.json, false, &status))
        status = query_end(bench_device(&options));
    arrfree(options.card_file);
    arrfree(options.json);
    return status;
}

const Command command_bench = {
    .syntax = {.command = "bench", .options = OPTIONS},
    .summary = "measure this GPU, for findings and for --gpu",
    .about = ABOUT,
    .run = run_bench,
};
