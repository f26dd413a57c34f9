// Replays a launch for each pass, and keeps a lone pass open.
#include "collector/kernels/passes.h"

#include <stdatomic.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/checkpoint.h"
#include "collector/own_work.h"
#include "collector/tracing.h"
#include "record/spool.h"

typedef struct PendingLaunch {
    CountedLaunch launch;
    size_t range;
} PendingLaunch;

enum { MOST_PENDING = 64 };

static atomic_bool never_stay_open;

void passes_never_stay_open(void) { never_stay_open = true; }

static void tell_of_stray_ranges(size_t ranges, size_t expected) {
    debug_log(DEBUG_COLLECTOR, "a pass had %zu ranges, and not %zu", ranges, expected);
    if (!never_stay_open)
        spool_notice(NOTICE_WARNING, "The GPU ran other kernels among those that were counted, so "
                                     "the counters of some launches are left out.");
    never_stay_open = true;
}

static CUptiResult read_pending_launches(Passes *passes) {
    RangeProfiler *profiler = &passes->profiler;
    double *values = xcalloc(arrlenu(profiler->set->names), sizeof *values);
    size_t ranges = 0;
    CUptiResult result = range_profiler_stop(profiler) ?: range_profiler_decode(profiler, &ranges);
    if (!result && ranges != passes->ranges && arrlen(passes->pending) > 1)
        tell_of_stray_ranges(ranges, passes->ranges);
    arreach(pending, passes->pending) {
        bool is_there = !result && ranges == passes->ranges &&
                        !(result = range_profiler_evaluate(profiler, pending->range, values));
        counted_launch_put(&pending->launch, is_there ? values : NULL);
    }
    free(values);
    return result ?: range_profiler_clear(profiler);
}

// It may be another thread's context.
CUptiResult passes_close(Passes *passes) {
    if (!passes->is_open) return CUPTI_SUCCESS;
    CUcontext context = passes->profiler.context;
    bool is_pushed = !driver.cuCtxPushCurrent(context);
    CUptiResult result = read_pending_launches(passes);
    if (is_pushed) driver.cuCtxPopCurrent(&context);
    tracing_pause_kernels(false);
    arrfree(passes->pending);
    passes->ranges = 0;
    passes->is_open = false;
    return result;
}

// Each finds the cache empty, as under ncu. The sweep is inside the pass, since starting the first
// fills the cache with CUPTI's own stores.
static CUptiResult make_passes(RangeProfiler *profiler, const KernelLaunch *launch,
                               Checkpoint *saved, size_t count) {
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t pass = 0; pass < count && !result && !(result = range_profiler_start(profiler));
         pass++) {
        cache_sweep_before(launch);
        bool was_launched = kernel_launch_repeat(launch);
        result = range_profiler_stop(profiler);
        checkpoint_restore(saved);
        if (!was_launched) result = CUPTI_ERROR_NOT_READY;
    }
    return result;
}

// On an H100 the first launch that a new configuration counts takes 0.7 us longer, and a kernel's
// very first launch 0.1 us. So each is made once for nothing, unless that is many passes.
static CUptiResult warm_up_for_passes(RangeProfiler *profiler, const KernelLaunch *launch,
                                      Checkpoint *saved, bool is_first) {
    enum { FEW_PASSES = 4 };
    size_t passes = profiler->set->config.passes, ranges;
    if (profiler->has_started || passes > FEW_PASSES) {
        if (is_first && kernel_launch_repeat(launch)) checkpoint_restore(saved);
        return CUPTI_SUCCESS;
    }
    return make_passes(profiler, launch, saved, passes)
               ?: range_profiler_decode(profiler, &ranges)
               ?: range_profiler_clear(profiler);
}

// Without a checkpoint CUPTI replays the kernel, and its saving and restoring would undo a sweep.
static CUptiResult open_last_pass(Passes *passes, const KernelLaunch *launch, const CounterSet *set,
                                  bool is_first) {
    RangeProfiler *profiler = &passes->profiler;
    Checkpoint saved;
    const char *obstacle = NULL;
    bool is_saved = set->config.passes > 1 && checkpoint_save(&saved, launch, &obstacle);
    if (obstacle) debug_log(DEBUG_COLLECTOR, "CUPTI replays it, since %s", obstacle);
    tracing_pause_kernels(true);
    cache_sweep_load(launch);
    // Each launch has one for its sweep too, and one more shows that there were too many.
    size_t ranges = obstacle ? 1 : 2 * (is_saved ? 1 : MOST_PENDING) + 1;
    CUptiResult result =
        range_profiler_configure(profiler, launch->context, set, !obstacle, ranges);
    if (is_saved) {
        result = result ?: warm_up_for_passes(profiler, launch, &saved, is_first)
                 ?: make_passes(profiler, launch, &saved, set->config.passes - 1);
        checkpoint_free(&saved);
    }
    passes->is_open = !result && !(result = range_profiler_start(profiler));
    if (result) tracing_pause_kernels(false);
    return result;
}

// To load a kernel, the driver may run one of its own.
static bool is_first_launch_of_function(const KernelLaunch *launch) {
    static struct {
        CUfunction key;
        Text value;
    } * launched;
    CUfunction function = launch->function;
    bool is_first = hmget(launched, function) != launch->sample.kernel;
    hmput(launched, function, launch->sample.kernel);
    return is_first;
}

CUptiResult passes_begin(Passes *passes, const KernelLaunch *launch, const CounterSet *set) {
    RangeProfiler *profiler = &passes->profiler;
    passes->recall = recalled_look_up(launch, set, profiler->set);
    if (passes->recall.values) set = set->lean;
    debug_log(DEBUG_COLLECTOR, "counting %s on device %u: counters %zu, passes %zu", launch->symbol,
              launch->sample.device, arrlenu(set->names), (size_t)set->config.passes);
    CUptiResult result = CUPTI_SUCCESS;
    bool is_first = is_first_launch_of_function(launch);
    if (is_first || !passes->is_open || profiler->set != set ||
        profiler->context != launch->context)
        result = passes_close(passes) ?: open_last_pass(passes, launch, set, is_first);
    if (result) return range_profiler_close(profiler), result;
    if (profiler->caller_replays) passes->ranges += cache_sweep_before(launch);
    own_work_note(launch->sample.correlation, OWN_KERNELS_TOO);
    return CUPTI_SUCCESS;
}

CUptiResult passes_end(Passes *passes, const KernelLaunch *launch, bool was_launched) {
    if (was_launched) {
        PendingLaunch pending = {counted_launch_of(launch, passes->recall), passes->ranges++};
        arrput(passes->pending, pending);
    }
    // In a graph, the next node may be a copy or a fill.
    bool stays_open = was_launched && passes->profiler.set->config.passes == 1 &&
                      !launch->is_in_graph && !never_stay_open &&
                      arrlen(passes->pending) < MOST_PENDING;
    CUptiResult result = stays_open ? CUPTI_SUCCESS : passes_close(passes);
    if (!was_launched) range_profiler_close(&passes->profiler);
    return was_launched ? result : CUPTI_SUCCESS;
}
