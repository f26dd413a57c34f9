// Decides which launches have their counters read, and makes their passes.
#include "collector/kernels/counters.h"

#include <string.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/checkpoint.h"
#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/counted_records.h"
#include "collector/kernels/range_profiler.h"
#include "collector/kernels/recalled.h"
#include "collector/own_work.h"
#include "collector/tracing.h"
#include "record/settings.h"
#include "record/spool.h"

// What is known of one device.
typedef struct {
    uint32_t key;
    bool failed;
    CounterSets sets;
    // A device's counters serve one context at a time.
    RangeProfiler profiler;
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
static Recall recall; // of the launch that is being counted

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
    range_profiler_close(&device->profiler);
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
    if (result) give_up_counting(device, result);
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

static CUptiResult begin_pass(Counted *device, const KernelLaunch *launch) {
    cache_sweep_launch(launch->context, (CUdevice)device->key, launch->stream);
    return range_profiler_start(&device->profiler);
}

// Each pass finds the cache empty, as under ncu. Frees the checkpoint, and begins the last.
static CUptiResult make_own_passes(Counted *device, const KernelLaunch *launch, Checkpoint *saved) {
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t pass = 1; !result && pass < device->profiler.set->config.passes; pass++) {
        if ((result = begin_pass(device, launch))) break;
        bool was_launched = kernel_launch_repeat(launch);
        result = range_profiler_stop(&device->profiler);
        checkpoint_restore(saved);
        // The program's own launch is about to fail too, and the passes must start afresh.
        if (!was_launched) return checkpoint_free(saved), CUPTI_ERROR_NOT_READY;
    }
    checkpoint_free(saved);
    return result ?: begin_pass(device, launch);
}

// CUPTI's replay would undo a sweep, by its saving and restoring of memory.
static CUptiResult make_passes_but_last(Counted *device, const KernelLaunch *launch,
                                        const CounterSet *set) {
    Checkpoint saved;
    const char *obstacle = NULL;
    bool is_own = set->config.passes > 1 && checkpoint_save(&saved, launch, &obstacle);
    debug_log(DEBUG_COLLECTOR, "counting %s on device %u: counters %zu, passes %zu%s%s",
              launch->symbol, device->key, arrlenu(set->names), (size_t)set->config.passes,
              obstacle ? ", which CUPTI replays since " : "", obstacle ?: "");
    CUptiResult result = range_profiler_configure(&device->profiler, launch->context, set, is_own);
    if (result && is_own) checkpoint_free(&saved);
    if (result) return result;
    if (!is_own)
        return obstacle ? range_profiler_start(&device->profiler) : begin_pass(device, launch);
    tracing_pause_kernels(true);
    return make_own_passes(device, launch, &saved);
}

bool counters_begin(const KernelLaunch *launch, const CounterSet *set) {
    Counted *device = counted_device_of(launch->sample.device);
    if (device->failed) return false;
    recall = recalled_look_up(launch, set, device->profiler.set);
    CUptiResult result = make_passes_but_last(device, launch, recall.values ? set->lean : set);
    if (!result) return own_work_note(launch->sample.correlation, OWN_KERNELS_TOO), true;
    tracing_pause_kernels(false);
    if (result == CUPTI_ERROR_NOT_READY)
        range_profiler_close(&device->profiler);
    else
        give_up_counting(device, result);
    return false;
}

void counters_end(const KernelLaunch *launch, bool was_launched) {
    Counted *device = counted_device_of(launch->sample.device);
    double *values = NULL;
    CUptiResult result =
        range_profiler_stop(&device->profiler) ?: range_profiler_read(&device->profiler, &values);
    tracing_pause_kernels(false);
    if (values) recalled_complete(&recall, &values);
    if (was_launched) counted_records_put(launch, recall.set, values);
    free(values);
    if (result) give_up_counting(device, result);
}

void counters_release(CUcontext context) {
    for (ptrdiff_t i = 0; i < hmlen(devices); i++)
        if (!context || devices[i].profiler.context == context)
            range_profiler_close(&devices[i].profiler);
}
