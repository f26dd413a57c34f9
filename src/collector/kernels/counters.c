// Decides which launches have their counters read, and makes their passes.
#include "collector/kernels/counters.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/passes.h"
#include "record/settings.h"
#include "record/spool.h"

// What is known of one device.
typedef struct {
    uint32_t key;
    bool failed;
    CounterSets sets;
    Passes passes;
} Counted;

typedef struct {
    Text key;
    char *demangled;
    uint64_t launches;
} Symbol;

typedef struct {
    struct {
        uint32_t device, kernel, grid[3], block[3];
    } key;
    int64_t value;
} ShapeTally;

static PlanItem *plan;
static Counted *devices;
static Symbol *symbols;
static ShapeTally *samples_by_shape;

bool counters_start(void) {
    const char *text = getenv(SETTING_COUNTERS);
    plan = text ? counter_plan_parse(text) : NULL;
    return plan != NULL;
}

static void give_up_counting(Counted *device, CUptiResult result) {
    const char *cause = cupti_obstacle(result);
    if (result == CUPTI_ERROR_OUT_OF_MEMORY)
        cause = "Replay has no room to save the program's memory: use a smaller problem";
    else if (!cause)
        cause = "CUPTI may not know this chip or driver: install the toolkit that matches them, "
                "and see `warpsight doctor`";
    spool_notice(NOTICE_NO_COUNTERS, "Cannot read the counters of device %u (%s). %s. %s",
                 device->key, cupti_result_name(result), cause,
                 setting_on(SETTING_CAPTURES)
                     ? "Captured launches stand in for them, on the software device."
                     : "Tracing goes on, and `--counters replay` gives the counts without them.");
    device->failed = true;
    range_profiler_close(&device->passes.profiler);
}

static void close_passes_of(Counted *device) {
    CUptiResult result = passes_close(&device->passes);
    if (result) give_up_counting(device, result);
}

static Counted *counted_device_of(uint32_t id) {
    Counted first = {.key = id,
                     .failed = setting_on(SETTING_NO_HARDWARE_COUNTERS),
                     .sets = {.device = id, .plan = plan}};
    if (hmgeti(devices, id) < 0) hmputs(devices, first);
    return hmgetp(devices, id);
}

bool counters_are_denied(uint32_t device) { return counted_device_of(device)->failed; }

bool counters_probe(CUcontext context) {
    uint32_t id;
    if (cupti.cuptiGetDeviceId(context, &id) || counters_are_denied(id)) return false;
    uint8_t *availability = NULL;
    CUptiResult result = cupti_start_profiler() ?: chip_read_availability(context, &availability);
    free(availability);
    if (result) give_up_counting(counted_device_of(id), result);
    return !result;
}

static Symbol *count_launch(Text kernel, const char *symbol) {
    if (hmgeti(symbols, kernel) < 0) {
        Symbol first = {.key = kernel, .demangled = text_demangle(symbol)};
        hmputs(symbols, first);
    }
    Symbol *known = hmgetp(symbols, kernel);
    known->launches++;
    return known;
}

static bool is_collective_left_out(const KernelLaunch *launch) {
    static bool told;
    bool collective = kernel_launch_is_collective(launch);
    if (collective && !told)
        spool_notice(NOTICE_NOTE, "NCCL kernels are traced, but their counters are not read: a "
                                  "replayed collective would wait for ever.");
    told |= collective;
    return collective;
}

static const CounterSet *counter_set_of_launch(const KernelLaunch *launch, const char *wanted) {
    Counted *device = counted_device_of(launch->sample.device);
    const CounterSet *set = NULL;
    if (device->failed) return NULL;
    Chip *chip = &device->sets.chip;
    CUptiResult result = chip->name ? 0 : chip_open_device(chip, device->key, launch->context);
    if (!result) result = counter_set_for(&device->sets, wanted, &set);
    if (result) close_passes_of(device), give_up_counting(device, result);
    return set;
}

CounterChoice counters_choose(const KernelLaunch *launch) {
    const Sample *sample = &launch->sample;
    if (!plan) return (CounterChoice){0};
    const Symbol *symbol = count_launch(sample->kernel, launch->symbol);
    ShapeTally shape = {.key = {sample->device,
                                sample->kernel,
                                {sample->grid_x, sample->grid_y, sample->grid_z},
                                {sample->block_x, sample->block_y, sample->block_z}}};
    shape.value = hmget(samples_by_shape, shape.key);
    if (shape.value >= setting_number(SETTING_LAUNCHES_PER_KERNEL, INT64_MAX) ||
        is_collective_left_out(launch) || !launch_is_chosen(launch))
        return (CounterChoice){0};

    char *wanted = xcalloc(arrlenu(plan) + 1, 1);
    for (size_t i = 0; i < arrlenu(plan); i++)
        wanted[i] = '0' + scope_matches(&plan[i].scope, sample, launch->symbol, symbol->demangled,
                                        symbol->launches);
    CounterChoice choice = {.is_in_scope = strchr(wanted, '1')};
    if (choice.is_in_scope) choice.set = counter_set_of_launch(launch, wanted);
    free(wanted);
    shape.value += choice.set != NULL;
    hmputs(samples_by_shape, shape);
    return choice;
}

bool counters_begin(const KernelLaunch *launch, const CounterSet *set) {
    Counted *device = counted_device_of(launch->sample.device);
    if (device->failed) return false;
    // Tracing is paused for all devices while a pass is open.
    for (Counted *other = devices; other < devices + hmlen(devices); other++)
        if (other != device) close_passes_of(other);
    CUptiResult result = passes_begin(&device->passes, launch, set);
    if (result && result != CUPTI_ERROR_NOT_READY) give_up_counting(device, result);
    return !result;
}

void counters_end(const KernelLaunch *launch, bool was_launched) {
    Counted *device = counted_device_of(launch->sample.device);
    CUptiResult result = passes_end(&device->passes, launch, was_launched);
    if (result) give_up_counting(device, result);
}

void counters_flush(void) {
    for (ptrdiff_t i = 0; i < hmlen(devices); i++) close_passes_of(&devices[i]);
}

void counters_release(CUcontext context) {
    counters_flush();
    for (ptrdiff_t i = 0; i < hmlen(devices); i++)
        if (!context || devices[i].passes.profiler.context == context)
            range_profiler_close(&devices[i].passes.profiler);
}
