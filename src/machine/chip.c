// What a chip can count, asked of CUPTI's host side.
#include "machine/chip.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

// A name without its suffixes.
struct ChipCounter {
    char *key;
    CUpti_MetricType value;
};

static CUptiResult open_profiler_host(const Chip *chip, CUpti_Profiler_Host_Object **host) {
    CUPTI_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, open,
                     .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip->name,
                     .pCounterAvailabilityImage = chip->availability);
    CUptiResult result = cupti.cuptiProfilerHostInitialize(&open);
    *host = open.pHostObject;
    return result;
}

static void close_profiler_host(CUpti_Profiler_Host_Object *host) {
    CUPTI_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, close, .pHostObject = host);
    if (host) cupti.cuptiProfilerHostDeinitialize(&close);
}

CUptiResult chip_open(Chip *chip, const char *name, uint8_t *availability) {
    *chip = (Chip){.name = name, .availability = availability};
    sh_new_arena(chip->counters);
    cupti_load_perfworks();
    CUptiResult result = open_profiler_host(chip, &chip->catalogue);
    for (CUpti_MetricType type = 0; type < CUPTI_METRIC_TYPE__COUNT && !result; type++) {
        CUPTI_PARAMETERS(CUpti_Profiler_Host_GetBaseMetrics_Params, list,
                         .pHostObject = chip->catalogue, .metricType = type);
        result = cupti.cuptiProfilerHostGetBaseMetrics(&list);
        for (size_t i = 0; i < list.numMetrics; i++)
            shput(chip->counters, list.ppMetricNames[i], type);
    }
    return result;
}

CUptiResult chip_read_availability(CUcontext context, uint8_t **availability) {
    CUPTI_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params, offered, .ctx = context);
    CUptiResult result = cupti.cuptiProfilerGetCounterAvailability(&offered);
    if (result) return result;
    offered.pCounterAvailabilityImage = *availability =
        xcalloc(offered.counterAvailabilityImageSize, 1);
    return cupti.cuptiProfilerGetCounterAvailability(&offered);
}

CUptiResult chip_open_device(Chip *chip, unsigned device, CUcontext context) {
    *chip = (Chip){0};
    CUPTI_PARAMETERS(CUpti_Device_GetChipName_Params, named, .deviceIndex = device);
    CUptiResult result = cupti_start_profiler();
    if (!result) result = cupti.cuptiDeviceGetChipName(&named);
    if (!result && context) result = chip_read_availability(context, &chip->availability);
    return result ? result : chip_open(chip, named.pChipName, chip->availability);
}

void chip_close(Chip *chip) {
    close_profiler_host(chip->catalogue);
    shfree(chip->counters);
    free(chip->availability);
    *chip = (Chip){0};
}

// One that every name of the type takes.
static const char *usual_suffix(CUpti_MetricType type) {
    return type == CUPTI_METRIC_TYPE_COUNTER ? ".sum"
           : type == CUPTI_METRIC_TYPE_RATIO ? ".ratio"
                                             : ".avg.pct_of_peak_sustained_elapsed";
}

// The suffixes that a name takes, such as ".sum.per_second"; none if the chip lacks it.
static const char **counter_suffixes_of(Chip *chip, const char *base, size_t *count) {
    const struct ChipCounter *counter = shgetp_null(chip->counters, base);
    *count = 0;
    if (!counter) return NULL;
    // CUPTI 12 refuses a name that has no suffix.
    char *whole = xasprintf("%s%s", base, usual_suffix(counter->value));
    CUPTI_PARAMETERS(CUpti_Profiler_Host_GetSubMetrics_Params, list, .pHostObject = chip->catalogue,
                     .metricType = counter->value, .pMetricName = whole);
    if (cupti.cuptiProfilerHostGetSubMetrics(&list) == CUPTI_SUCCESS) *count = list.numOfSubmetrics;
    free(whole);
    return list.ppSubMetrics;
}

static char *counter_base_name(const char *counter) {
    return xasprintf("%.*s", (int)strcspn(counter, "."), counter);
}

bool chip_has(Chip *chip, const char *counter) {
    char *base = counter_base_name(counter);
    size_t count;
    const char **suffixes = counter_suffixes_of(chip, base, &count);
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = strcmp(suffixes[i], counter + strlen(base)) == 0;
    free(base);
    return found;
}

bool chip_look_up(void *chip, const char *counter, double *value) {
    *value = 1;
    return chip_has(chip, counter);
}

char *chip_suggest(Chip *chip, const char *counter) {
    char *base = counter_base_name(counter);
    Suggestion name = {.word = base}, suffix = {.word = counter + strlen(base)};
    for (ptrdiff_t i = 0; i < shlen(chip->counters); i++)
        text_suggest(&name, chip->counters[i].key);
    free(base);
    if (!name.best) return NULL;
    size_t count;
    const char **suffixes = counter_suffixes_of(chip, name.best, &count);
    for (size_t i = 0; i < count; i++) text_suggest(&suffix, suffixes[i]);
    return xasprintf("%s%s", name.best,
                     suffix.best ? suffix.best : usual_suffix(shget(chip->counters, name.best)));
}

CUptiResult chip_configure(const Chip *chip, const char **counters, size_t count,
                           ChipConfig *config) {
    *config = (ChipConfig){0};
    CUptiResult result = open_profiler_host(chip, &config->host);
    CUPTI_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add, .pHostObject = config->host,
                     .ppMetricNames = counters, .numMetrics = count);
    CUPTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size,
                     .pHostObject = config->host);
    if (!result) result = cupti.cuptiProfilerHostConfigAddMetrics(&add);
    if (!result) result = cupti.cuptiProfilerHostGetConfigImageSize(&size);
    if (result) return result;

    config->size = size.configImageSize;
    config->image = xcalloc(config->size, 1);
    CUPTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, image, .pHostObject = config->host,
                     .configImageSize = config->size, .pConfigImage = config->image);
    CUPTI_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, passes,
                     .configImageSize = config->size, .pConfigImage = config->image);
    result = cupti.cuptiProfilerHostGetConfigImage(&image);
    if (!result) result = cupti.cuptiProfilerHostGetNumOfPasses(&passes);
    config->passes = passes.numOfPasses;
    return result;
}

void chip_config_free(ChipConfig *config) {
    close_profiler_host(config->host);
    free(config->image);
    *config = (ChipConfig){0};
}
