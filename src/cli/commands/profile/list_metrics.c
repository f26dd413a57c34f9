// --query-metrics and --query-events.
#include "cli/commands/profile/list_metrics.h"

#include "base/memory.h"
#include "gpu/model.h"
#include "machine/chip.h"
#include "machine/driver.h"
#include "record/formula.h"
#include "record/scope.h"
#include "record/settings.h"

enum { NAME_WIDTH = 32 };

static bool chip_gives(Chip *chip, const Metric *metric) {
    double unused;
    return metric->formula && formula_evaluate(metric->formula, chip_look_up, chip, &unused);
}

// `chip` is NULL for the software device.
static void list_device(bool events, int id, const char *name, Chip *chip) {
    printf("Device %d (%s):\n", id, name);
    size_t count;
    const Metric *table = metric_table(events, &count);
    for (const Metric *metric = table; metric < table + count; metric++)
        if (chip ? chip_gives(chip, metric) : metric_is_counted(metric))
            printf("%*s:  %s\n\n", NAME_WIDTH, metric->name, metric->meaning);
}

static Fault list_gpu(const Gpu *gpu, bool events, Error *error) {
    Chip chip;
    CUptiResult result = chip_open_device(&chip, (unsigned)gpu->ordinal, NULL);
    if (result)
        error_set(error,
                  "CUPTI cannot tell the counters of device %d (%s); see `warpsight doctor`.",
                  gpu->ordinal, cupti_result_name(result));
    else
        list_device(events, gpu->ordinal, gpu->name, &chip);
    chip_close(&chip);
    return result ? FAULT_CANNOT_PROFILE : FAULT_NONE;
}

static Fault list_gpus(const Options *options, bool events, Error *error) {
    Gpu *gpus = NULL;
    Scope scope;
    scope_parse(&scope, options->devices, "");
    bool ready = driver_library_open_for_profiling(error) &&
                 driver_gpus(&gpus, error) == GPU_USABLE && cupti_load(error);
    Fault fault = ready ? FAULT_NONE : FAULT_NO_DRIVER;
    arreach(gpu, gpus) {
        if (!fault && scope_matches(&scope, &(Sample){.device = (uint32_t)gpu->ordinal}, "", "", 0))
            fault = list_gpu(gpu, events, error);
    }
    scope_free(&scope);
    arrfree(gpus);
    return fault;
}

static Fault list_software_device(bool events, Error *error) {
    const GpuModel *model = model_find(getenv(MODEL_VARIABLE), error);
    if (!model) return FAULT_CANNOT_PROFILE;
    char *name = xasprintf("%s, software device", model->name);
    list_device(events, 0, name, NULL);
    free(name);
    return FAULT_NONE;
}

Fault list_metrics(const Options *options, Backend backend, Error *error) {
    Fault fault = FAULT_NONE;
    for (int events = 1; events >= 0 && !fault; events--) {
        if (!(events ? options->query_events : options->query_metrics)) continue;
        printf("Available %s:\n%*s   Description\n", events ? "Events" : "Metrics", NAME_WIDTH,
               "Name");
        fault = backend == BACKEND_SOFT ? list_software_device(events, error)
                                        : list_gpus(options, events, error);
    }
    return fault;
}
