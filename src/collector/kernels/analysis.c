// Decides what each launch needs, and does that inside its call.
#include "collector/kernels/analysis.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/allocations.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/captures.h"
#include "collector/kernels/checkpoint.h"
#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/counters.h"
#include "collector/kernels/cubin_lines.h"
#include "collector/kernels/first_use.h"
#include "collector/kernels/graph_copies.h"
#include "collector/kernels/graph_steps.h"
#include "collector/kernels/half_widths.h"
#include "collector/kernels/inspection.h"
#include "collector/kernels/loaded_images.h"
#include "collector/kernels/other_calls.h"
#include "collector/kernels/passes.h"
#include "collector/kernels/tensor_maps.h"
#include "collector/own_work.h"
#include "collector/tracing.h"
#include "collector/watchers.h"
#include "record/settings.h"
#include "record/spool.h"

// With counters, it is held from the start of each launch to its end, so that none slips into the
// range of another.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t launching_thread; // the latest
static bool has_plan, reads_counters, may_capture, captures_all;

// This thread's launch.
static _Thread_local struct {
    KernelLaunch launch;
    Time start; // of our work in it; 0 if there is none
    bool is_counted;
} current;

typedef struct {
    const CounterSet *set;
    bool capture, inspection;
} LaunchNeeds;

// The second run of --deep captures kernels for their lines.
static LaunchNeeds needs_of_launch(const KernelLaunch *launch) {
    CounterChoice choice = counters_choose(launch);
    bool is_denied = counters_are_denied(launch->sample.device);
    return (LaunchNeeds){.set = choice.set,
                         .capture = may_capture && (is_denied || chosen_shapes()) &&
                                    (captures_all || choice.is_in_scope) && captures_judge(launch),
                         .inspection = choice.set && inspection_claims(launch)};
}

// Returns whether counters_end is due after the launch.
static bool prepare_launch(const KernelLaunch *launch, LaunchNeeds needs) {
    if (!needs.set || needs.capture) counters_flush();
    if (needs.capture) captures_take(launch, true);
    if (needs.inspection) {
        counters_release(launch->context);
        inspection_make(launch);
    }
    if (!needs.set || counters_begin(launch, needs.set)) return needs.set;
    if (may_capture && counters_are_denied(launch->sample.device) && captures_judge(launch))
        captures_take(launch, true);
    return false;
}

static void tell_of_uncounted_graph(const char *cause) {
    static bool told;
    if (!told) spool_notice(NOTICE_WARNING, "Kernels of a CUDA graph were not counted: %s.", cause);
    told = true;
}

// Returns how many of the steps it made.
static size_t rehearse_graph(const GraphStep *steps, const LaunchNeeds *needs, size_t count) {
    const char *obstacle;
    Checkpoint saved;
    if (!checkpoint_save_steps(&saved, steps, count, &obstacle))
        return tell_of_uncounted_graph(obstacle), 0;
    own_work_note(steps->launch.sample.correlation, OWN_KERNELS_TOO);
    size_t made = 0;
    for (bool goes_on = true; goes_on && made < count; made++) {
        const GraphStep *step = &steps[made];
        if (!step->can_be_made) {
            if (needs[made].capture) captures_take(&step->launch, false);
            continue;
        }
        bool is_counted = prepare_launch(&step->launch, needs[made]);
        goes_on = graph_step_make(step);
        if (is_counted) counters_end(&step->launch, goes_on);
        if (!goes_on) tell_of_uncounted_graph("the driver would not run its nodes one by one");
    }
    checkpoint_restore(&saved);
    checkpoint_free(&saved);
    return made;
}

// Returns whether it did anything. Captures alone never run a node.
static bool analyse_graph(CUgraphExec exec, const KernelLaunch *whole) {
    CUgraph graph = graph_copy_of(exec);
    if (!graph && (has_plan || counters_are_denied(whole->sample.device)))
        tell_of_uncounted_graph("it has allocations or conditions, or a node other than a kernel "
                                "was changed after it was instantiated");
    GraphStep *steps = graph ? graph_steps_of(graph, whole) : NULL;
    LaunchNeeds *needs = xcalloc(arrlenu(steps) + 1, sizeof *needs);
    size_t to_make = 0;
    bool any = false;
    for (size_t i = 0; i < arrlenu(steps); i++) {
        if (steps[i].type == CU_GRAPH_NODE_TYPE_KERNEL)
            needs[i] = needs_of_launch(&steps[i].launch);
        if (needs[i].set && steps[i].can_be_made) to_make = i + 1;
        if (needs[i].set && !steps[i].can_be_made)
            tell_of_uncounted_graph("they follow a node that calls the host or another rank");
        any |= needs[i].set || needs[i].capture;
    }
    for (size_t i = to_make ? rehearse_graph(steps, needs, to_make) : 0; i < arrlenu(steps); i++)
        if (needs[i].capture) captures_take(&steps[i].launch, steps[i].is_first);
    free(needs);
    arrfree(steps);
    return any;
}

static void before_launch(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    KernelLaunch *launch = &current.launch;
    CUgraphExec exec = kernel_launch_graph(id, call);
    if (!tracing_is_running() || !kernel_launch_read(id, call, launch)) return counters_flush();
    // The traced run's times are to stay as they are.
    if (!has_plan && (exec ? graph_copy_was_launched(exec) : captures_have_judged(launch))) return;
    Time start = cupti_now();
    if (!kernel_launch_identify(launch)) return counters_flush();
    if (exec) {
        counters_flush();
        if (analyse_graph(exec, launch)) current.start = start;
        return;
    }
    LaunchNeeds needs = needs_of_launch(launch);
    current.is_counted = prepare_launch(launch, needs);
    if (needs.set || needs.capture) current.start = start;
}

static void put_analysis_overhead(Time start, uint32_t correlation) {
    if (start) tracing_put_overhead(OVERHEAD_PROFILER, start, correlation);
}

static void on_launch(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (call->callbackSite == CUPTI_API_ENTER) {
        pthread_mutex_lock(&lock);
        launching_thread = gettid();
        current.start = 0, current.is_counted = false;
        before_launch(id, call);
        if (!current.is_counted) put_analysis_overhead(current.start, call->correlationId);
        if (!reads_counters) pthread_mutex_unlock(&lock);
    } else if (reads_counters) {
        if (!kernel_launch_graph(id, call)) first_use_note_launch(call->symbolName);
        if (current.is_counted) {
            counters_end(&current.launch, call_has_succeeded(call));
            put_analysis_overhead(current.start, call->correlationId);
        }
        pthread_mutex_unlock(&lock);
    }
}

// Another thread's call may still be at work when a pass is next opened.
static void on_any_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite != CUPTI_API_ENTER || !launching_thread ||
        call_runs_no_hidden_kernel(call->functionName))
        return;
    if (launching_thread != gettid()) passes_never_stay_open();
    pthread_mutex_lock(&lock);
    counters_flush();
    pthread_mutex_unlock(&lock);
}

// A launch that holds the lock may never end.
void analysis_flush(void) {
    if (!reads_counters || pthread_mutex_trylock(&lock)) return;
    counters_flush();
    pthread_mutex_unlock(&lock);
}

static Watcher launches = {.calls = KERNEL_LAUNCH_CALLS, on_launch};

bool analysis_start(void) {
    has_plan = counters_start();
    reads_counters = has_plan && !setting_on(SETTING_NO_HARDWARE_COUNTERS);
    may_capture = setting_on(SETTING_CAPTURES);
    captures_all = setting_on(SETTING_CAPTURE_ALL);
    if (!has_plan && !may_capture) return false;
    loaded_images_start();
    graph_copies_start();
    if (may_capture) tensor_maps_start();
    if (!reads_counters) return false;
    static Watcher all_calls = {.calls = "cu", on_any_call};
    watcher_add(&all_calls);
    checkpoints_start();
    return true;
}

void analysis_watch_launches(void) {
    if (has_plan || may_capture) watcher_add(&launches);
}

void analysis_on_module(const Elf *cubin) {
    cubin_lines_on_module(cubin);
    if (reads_counters) first_use_on_module(cubin), allocations_on_module(cubin);
    if (half_widths_wanted()) half_widths_on_module(cubin);
}

// The traced run of --deep reads no counters, but must know whether a second run could.
void analysis_add_context(CUcontext context) {
    static bool any_is_denied;
    if (!may_capture || !captures_all || chosen_shapes()) return;
    pthread_mutex_lock(&lock);
    Time start = cupti_now();
    any_is_denied |= !counters_probe(context);
    put_analysis_overhead(start, 0);
    if (!has_plan) watcher_switch(&launches, any_is_denied);
    pthread_mutex_unlock(&lock);
}

void analysis_release(CUcontext context) {
    pthread_mutex_lock(&lock);
    cache_sweep_forget(context);
    counters_release(context);
    pthread_mutex_unlock(&lock);
}
