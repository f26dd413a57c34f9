// Pairs the launches that matter with their captures, and joins their counts to the measured times.
#include "runner/passes/captured.h"

#include <string.h>

#include "base/memory.h"
#include "record/estimates.h"
#include "runner/passes/carry.h"
#include "runner/passes/soft_launch.h"
#include "runner/passes/unanalysed.h"

enum { MOST_LAUNCHES = 128 };

typedef struct {
    const StoredCapture *capture; // NULL if the kernel has none
    Text kernel;
    Time duration; // of such a launch; may be unknown
    bool in_library;
} CaptureJob;

static uint64_t blocks_of_capture(const StoredCapture *capture) {
    const Sample *shape = &capture->launch->sample;
    return (uint64_t)shape->grid_x * shape->grid_y * shape->grid_z;
}

static bool is_capture_of(const StoredCapture *capture, const ChosenLaunch *launch) {
    const Sample *shape = &capture->launch->sample;
    return capture->kernel == launch->kernel && blocks_of_capture(capture) == launch->blocks &&
           (uint64_t)shape->block_x * shape->block_y * shape->block_z == launch->threads;
}

// If a kernel's longest shape was not captured, the largest that was stands for it.
static const StoredCapture *capture_for_launch(const CaptureStore *store,
                                               const ChosenLaunch *launch) {
    const StoredCapture *largest = NULL;
    arreach(capture, store->captures) {
        if (is_capture_of(capture, launch)) return capture;
        if (launch->is_longest && capture->kernel == launch->kernel &&
            (!largest || blocks_of_capture(capture) > blocks_of_capture(largest)))
            largest = capture;
    }
    return largest;
}

static void add_capture_job(CaptureJob **jobs, CaptureJob job) {
    arreach(earlier, *jobs) if (job.capture && earlier->capture == job.capture) return;
    arrput(*jobs, job);
}

static CaptureJob *capture_jobs_of(const CaptureStore *store, const ChosenLaunch *chosen,
                                   bool all) {
    CaptureJob *jobs = NULL;
    arreach(launch, chosen) {
        const StoredCapture *capture = capture_for_launch(store, launch);
        if (capture || launch->is_longest)
            add_capture_job(
                &jobs, (CaptureJob){capture, launch->kernel, launch->duration, launch->in_library});
    }
    arreach(capture, all ? store->captures : NULL)
        add_capture_job(&jobs, (CaptureJob){capture, capture->kernel, UNKNOWN(Time), false});
    return jobs;
}

// Of the very launch that was captured, in the traced run; or unknown.
static Time traced_duration(const Profile *profile, const StoredCapture *capture) {
    const Sample *launch = &capture->launch->sample;
    arreach(kernel, profile->kernels) {
        if (kernel->correlation == launch->correlation && kernel->pid == launch->pid &&
            kernel->name == capture->kernel)
            return DURATION(kernel);
    }
    return UNKNOWN(Time);
}

// Counts that are scaled from a sample of the blocks are estimates. Returns whether they were.
static bool label_sampled_counts(Profile *result) {
    if (!profile_find_text(result, COUNTER_SAMPLED_BLOCKS)) return false;
    Text exact[] = {profile_find_text(result, COUNTER_THEORETICAL_OCCUPANCY),
                    profile_find_text(result, count_name(COUNT_BLOCKS)),
                    profile_find_text(result, count_name(COUNT_WARPS))};
    arreach(counter, result->counters) {
        if (counter->name != exact[0] && counter->name != exact[1] && counter->name != exact[2])
            counter->source = SOURCE_ESTIMATED;
    }
    arreach(count, result->line_counts) count->source = SOURCE_ESTIMATED;
    return true;
}

// Rates then come of the time that the launch really took.
static void carry_joined_sample(Profile *profile, const Profile *result, const Sample *launch,
                                Time measured) {
    Sample sample = carry_sample(profile, result, result->samples, launch);
    if (is_known(measured))
        profile_put(profile, &(Counter){.value = (double)measured,
                                        .pid = sample.pid,
                                        .sample = sample.id,
                                        .name = profile_text_of(profile, COUNTER_TIME),
                                        .source = SOURCE_MEASURED});
}

typedef struct {
    const ProgramRun *traced;
    const CaptureStore *store;
    CaptureUse use;
    Profile *profile;
    size_t counted, sampled;
    bool is_stopped;
} CaptureRuns;

static bool run_capture_job(CaptureRuns *runs, const CaptureJob *job, Error *why) {
    const StoredCapture *capture = job->capture;
    Profile *profile = runs->profile;
    if (!capture) return error_set(why, "no launch of it was captured");
    if (runs->is_stopped) return error_set(why, "the run was stopped");
    if (runs->counted == MOST_LAUNCHES)
        return error_set(why, "at most %d launches are run (--kernels can choose them)",
                         MOST_LAUNCHES);
    bool is_traced = runs->use == CAPTURED_FOR_COUNTERS;
    Time measured = is_traced ? traced_duration(profile, capture) : UNKNOWN(Time);
    // A first launch may have waited for its managed pages.
    Time duration = is_known(job->duration) && !(is_known(measured) && !profile->managed)
                        ? job->duration
                        : measured;
    Profile *result = profile_new(BACKEND_SOFT);
    Outcome outcome = {0};
    bool ran = soft_launch_run(runs->traced, profile, runs->store, capture, duration, result,
                               &outcome, why);
    runs->is_stopped |= outcome.interrupt != 0;
    if (ran) {
        runs->counted++;
        runs->sampled += label_sampled_counts(result);
        if (runs->use != CAPTURED_FOR_LINES)
            carry_joined_sample(profile, result, is_traced ? &capture->launch->sample : NULL,
                                measured);
        carry_lines(profile, result);
    }
    profile_free(result);
    return ran;
}

static void tell_of_captured_counts(const CaptureRuns *runs) {
    char *sampled = !runs->sampled ? xstrdup("")
                                   : xasprintf(" Of %zu, only a sample of the blocks ran, so %s "
                                               "counts are estimates.",
                                               runs->sampled, runs->sampled == 1 ? "its" : "their");
    profile_notice(runs->profile, NOTICE_NOTE,
                   "The software device counted %s%zu captured launch%s.%s",
                   runs->use == CAPTURED_FOR_LINES ? "the source lines of " : "", runs->counted,
                   runs->counted == 1 ? "" : "es", sampled);
    free(sampled);
}

void captured_collect(const ProgramRun *traced, const CaptureStore *store, CaptureUse use,
                      const ChosenLaunch *chosen, bool all, Profile *profile) {
    CaptureJob *jobs = capture_jobs_of(store, chosen, all);
    CaptureRuns runs = {traced, store, use, profile, .counted = 0};
    UnanalysedKernel *failures = NULL;
    size_t runnable = 0;
    arreach(job, jobs) runnable += job->capture && !job->capture->refusal;
    if (runnable)
        listener_tell(traced->listener, NEWS_STEP, 0,
                      "Counting %zu captured launch%s on the software device.", runnable,
                      runnable == 1 ? "" : "es");
    arreach(job, jobs) {
        UnanalysedKernel failure = {.kernel = job->kernel, .in_library = job->in_library};
        if (!run_capture_job(&runs, job, &failure.why)) arrput(failures, failure);
    }
    if (runs.counted) tell_of_captured_counts(&runs);
    unanalysed_tell(profile, use == CAPTURED_FOR_LINES ? "No lines were counted" : "Not analysed",
                    failures);
    profile_finish(profile);
    arrfree(failures);
    arrfree(jobs);
}
