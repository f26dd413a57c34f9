// Decides which launches have their counters read, and which counters.
#include "collector/counters.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "collector/cache_sweep.h"
#include "collector/chosen_launches.h"
#include "collector/counter_plan.h"
#include "collector/half_widths.h"
#include "collector/kernel_launch.h"
#include "collector/range_profiler.h"
#include "collector/replayed.h"
#include "collector/tracing.h"
#include "record/settings.h"
#include "record/spool.h"

#define DURATION_COUNTER "gpu__time_duration.sum"

// What is known of one device.
typedef struct {
    uint32_t key;
    Chip chip;
    bool failed, replay_told;
    bool *lack_told; // by plan item
    // By which plan items a launch is in the scope of, as a string of '0' and '1'.
    struct {
        char *key;
        CounterSet *value;
    } * sets;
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

// Held from the start of each launch to its end, so that none slips into the range of another.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static PlanItem *plan;
static Counted *devices;
static Symbol *symbols;
static ShapeTally *samples_by_shape;
static Sample current;
static uint32_t samples_taken;
static _Thread_local bool sampling;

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
    spool_notice(NOTICE_NO_COUNTERS,
                 "Cannot read the counters of device %u (%s). %s. Tracing goes on, and `warpsight "
                 "--backend soft` gives the counts with no GPU.",
                 device->key, cupti_result_name(result), cause);
    device->failed = true;
    range_profiler_close(&device->profiler);
}

static Counted *counted_device_of(uint32_t id, CUcontext context) {
    if (hmgeti(devices, id) < 0) {
        Counted device = {.key = id, .lack_told = xcalloc(arrlenu(plan), sizeof(bool))};
        sh_new_strdup(device.sets);
        CUptiResult result = chip_open_device(&device.chip, id, context);
        if (result) give_up_counting(&device, result);
        hmputs(devices, device);
    }
    return hmgetp(devices, id);
}

static void tell_lack_of_counter(Counted *device, size_t index) {
    const PlanItem *item = &plan[index];
    if (item->optional || device->lack_told[index]) return;
    device->lack_told[index] = true;
    char *near = strstr(item->name, "__") ? chip_suggest(&device->chip, item->name) : NULL;
    spool_notice(NOTICE_WARNING, "Metric \"%s\" cannot be found on device %u.%s%s%s", item->name,
                 device->key, near ? " Did you mean " : "", near ? near : "", near ? "?" : "");
    free(near);
}

static size_t passes_for_counters(const Counted *device, char **names) {
    ChipConfig config;
    CUptiResult result =
        chip_configure(&device->chip, (const char **)names, arrlenu(names), &config);
    size_t passes = result ? SIZE_MAX : config.passes;
    chip_config_free(&config);
    return passes;
}

// Takes back the counters from `kept` on if, with them, the set takes more passes than `most` or
// cannot be read at all.
static bool keep_within_passes(const Counted *device, char ***names, size_t kept, size_t most) {
    if (arrlenu(*names) == kept || passes_for_counters(device, *names) <= most) return true;
    while (arrlenu(*names) > kept) free(arrpop(*names));
    return false;
}

// CUPTI reads the counters of PCIe and NVLink only in a set of their own.
static bool is_of_a_link(const PlanItem *item) {
    return strstr(item->formula, "pcie__") || strstr(item->formula, "nvlrx__") ||
           strstr(item->formula, "nvltx__");
}

static void add_plan_item(Counted *device, size_t index, char ***names) {
    const PlanItem *item = &plan[index];
    size_t kept = arrlenu(*names);
    bool one_pass = setting_on(SETTING_NO_REPLAY);
    if (!counter_plan_choose(&device->chip, item->formula, names))
        return tell_lack_of_counter(device, index);
    if (!one_pass && !is_of_a_link(item)) return;
    if (!keep_within_passes(device, names, kept, one_pass ? 1 : SIZE_MAX - 1) && !item->optional)
        spool_notice(NOTICE_WARNING, "\"%s\" is left out: %s.", item->name,
                     one_pass ? "it needs replay, which is disabled"
                              : "PCIe and NVLink counters need a run with no other metrics");
}

// Deals the counters into sets of one pass each, and keeps set number `pass`. A counter that needs
// several passes by itself is alone in its set, and has its kernel replayed.
static char **keep_counters_of_pass(Counted *device, char **names, int64_t pass) {
    char **kept = NULL;
    for (int64_t dealt = 0; dealt <= pass; dealt++) {
        arreach(name, kept) free(*name);
        arrfree(kept);
        char **rest = NULL;
        arreach(name, names) {
            arrput(kept, *name);
            if (arrlen(kept) > 1 && passes_for_counters(device, kept) > 1)
                arrput(rest, arrpop(kept));
        }
        arrfree(names);
        names = rest;
    }
    if (names && !device->replay_told)
        spool_notice(NOTICE_REPLAY, "The application will be run again, for more events/metrics.");
    device->replay_told |= names != NULL;
    arreach(name, names) free(*name);
    arrfree(names);
    return kept;
}

// NULL if there is nothing to read.
static CounterSet *new_counter_set(Counted *device, const char *wanted) {
    char **names = NULL;
    for (int links = 0; links < 2; links++)
        for (size_t i = 0; wanted[i]; i++)
            if (wanted[i] == '1' && is_of_a_link(&plan[i]) == links)
                add_plan_item(device, i, &names);
    if (!arrlen(names)) return NULL;
    int64_t pass = setting_number(SETTING_PASS, UNKNOWN(int64_t));
    if (is_known(pass)) names = keep_counters_of_pass(device, names, pass);
    // A replayed kernel is not timed by tracing, so its duration is read too, if that is free.
    size_t kept = arrlenu(names), passes = kept ? passes_for_counters(device, names) : 1;
    counter_plan_choose(&device->chip, DURATION_COUNTER, &names);
    keep_within_passes(device, &names, kept, passes);
    CounterSet *set = xcalloc(1, sizeof *set);
    set->names = names;
    CUptiResult result =
        chip_configure(&device->chip, (const char **)names, arrlenu(names), &set->config);
    if (result) return give_up_counting(device, result), NULL;
    if (set->config.passes > 1 && !is_known(pass) && !device->replay_told) {
        device->replay_told = true;
        spool_notice(NOTICE_REPLAY,
                     "Some kernel(s) will be replayed on device %u in order to collect all "
                     "events/metrics.",
                     device->key);
    }
    return set;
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

// A replayed collective would wait for ever for the other ranks.
static bool is_collective(const Symbol *symbol) {
    bool collective = strstr(symbol->demangled, "ncclKernel") ||
                      strstr(symbol->demangled, "ncclDevKernel") ||
                      strstr(symbol->demangled, "ncclSymk");
    static bool told;
    if (collective && !told)
        spool_notice(NOTICE_NOTE, "NCCL kernels are traced, but their counters are not read: a "
                                  "replayed collective would wait for ever.");
    told |= collective;
    return collective;
}

// The counters to read on this launch, or NULL.
static const CounterSet *choose_counter_set(const Sample *launch, const CUpti_CallbackData *call) {
    const Symbol *symbol = count_launch(launch->kernel, call->symbolName);
    ShapeTally shape = {.key = {launch->device,
                                launch->kernel,
                                {launch->grid_x, launch->grid_y, launch->grid_z},
                                {launch->block_x, launch->block_y, launch->block_z}}};
    shape.value = hmget(samples_by_shape, shape.key);
    if (shape.value >= setting_number(SETTING_LAUNCHES_PER_KERNEL, INT64_MAX)) return NULL;
    if (is_collective(symbol) || !launch_is_chosen(launch, call->symbolName)) return NULL;

    char *wanted = xcalloc(arrlenu(plan) + 1, 1);
    for (size_t i = 0; i < arrlenu(plan); i++)
        wanted[i] = '0' + scope_matches(&plan[i].scope, launch, call->symbolName, symbol->demangled,
                                        symbol->launches);
    Counted *device = strchr(wanted, '1') ? counted_device_of(launch->device, call->context) : NULL;
    CounterSet *set = NULL;
    if (device && !device->failed) {
        set = shgeti(device->sets, wanted) < 0 ? new_counter_set(device, wanted)
                                               : shget(device->sets, wanted);
        shput(device->sets, wanted, set);
    }
    free(wanted);
    shape.value += set != NULL;
    hmputs(samples_by_shape, shape);
    return set;
}

static bool begin_sample(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (!tracing_is_running()) return false;
    if (strstr(call->functionName, "Graph")) {
        static bool told;
        if (!told)
            spool_notice(NOTICE_WARNING, "Kernels inside CUDA graphs are traced, but their "
                                         "counters are not read. Launch them directly to count.");
        told = true;
    }
    const CounterSet *set =
        kernel_launch_describe(id, call, &current) ? choose_counter_set(&current, call) : NULL;
    if (!set) return false;
    Counted *device = hmgetp(devices, current.device);
    if (device->profiler.context != call->context) {
        range_profiler_close(&device->profiler);
        device->profiler.context = call->context;
    }
    // A replay's saving and restoring of memory would undo the sweep.
    if (set->config.passes == 1)
        cache_sweep_launch(call->context, (CUdevice)device->key, kernel_launch_stream(id, call));
    debug_log(DEBUG_COLLECTOR, "counting %s on device %u: counters %zu, passes %zu",
              call->symbolName, device->key, arrlenu(set->names), (size_t)set->config.passes);
    CUptiResult result = range_profiler_begin(&device->profiler, set);
    if (result)
        give_up_counting(device, result);
    else
        replayed_expect(call->correlationId);
    return !result;
}

// Returns the kernel's duration, or unknown.
static Time put_sample(const CounterSet *set, const double *values) {
    Time duration = UNKNOWN(Time);
    current.id = ++samples_taken;
    spool_put(&current);
    for (size_t i = 0; i < arrlenu(set->names); i++) {
        if (strcmp(set->names[i], DURATION_COUNTER) == 0 && values[i] > 0)
            duration = (Time)values[i];
        spool_put(&(Counter){.value = values[i],
                             .sample = current.id,
                             .name = spool_text(set->names[i]),
                             .source = SOURCE_MEASURED});
    }
    return duration;
}

static void end_sample(const CUpti_CallbackData *call) {
    Counted *device = hmgetp(devices, current.device);
    double *values;
    CUptiResult result = range_profiler_end(&device->profiler, &values);
    Time duration = values && !result ? put_sample(device->profiler.set, values) : UNKNOWN(Time);
    if (values && !result) half_widths_put(call->symbolName, current.id);
    free(values);
    replayed_take_time(call->correlationId, cupti_now(), duration);
    if (result) give_up_counting(device, result);
    spool_put(&(Overhead){.start = (Time)*call->correlationData,
                          .end = cupti_now(),
                          .thread = (uint32_t)gettid(),
                          .correlation = call->correlationId,
                          .kind = OVERHEAD_PROFILER});
}

void counters_on_launch(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (call->callbackSite == CUPTI_API_ENTER) {
        *call->correlationData = (uint64_t)cupti_now();
        pthread_mutex_lock(&lock);
        sampling = begin_sample(id, call);
        return;
    }
    if (sampling) end_sample(call);
    pthread_mutex_unlock(&lock);
}

void counters_release(CUcontext context) {
    pthread_mutex_lock(&lock);
    cache_sweep_forget(context);
    for (ptrdiff_t i = 0; i < hmlen(devices); i++) {
        if (context && devices[i].profiler.context != context) continue;
        range_profiler_close(&devices[i].profiler);
        // A later context may have the same address.
        devices[i].profiler.context = NULL;
    }
    pthread_mutex_unlock(&lock);
}
