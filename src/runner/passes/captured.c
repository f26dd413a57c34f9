// Pairs the launches that matter with their captures, and joins their counts to the measured times.
#include "runner/passes/captured.h"

#include <string.h>

#include "base/memory.h"
#include "record/estimates.h"
#include "runner/passes/carry.h"
#include "runner/passes/kernel_lines.h"
#include "runner/passes/soft_launch.h"
#include "runner/passes/unanalysed.h"

enum { MOST_LAUNCHES = 128 };

typedef struct {
    const StoredCapture *capture; // NULL if the kernel has none
    Text kernel;
    Time duration; // of such a launch; may be unknown
    bool in_library, is_longest;
} CaptureJob;

static uint64_t blocks_of_capture(const StoredCapture *capture) {
    return sample_blocks(&capture->launch->sample);
}

static bool is_capture_of(const StoredCapture *capture, const ChosenLaunch *launch) {
    return capture->kernel == launch->kernel && blocks_of_capture(capture) == launch->blocks &&
           sample_block_threads(&capture->launch->sample) == launch->threads;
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
            add_capture_job(&jobs, (CaptureJob){capture, launch->kernel, launch->duration,
                                                launch->in_library, launch->is_longest});
    }
    arreach(capture, all ? store->captures : NULL)
        add_capture_job(&jobs, (CaptureJob){capture, capture->kernel, UNKNOWN(Time), false, false});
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

static bool have_same_shape(const Sample *a, const Sample *b) {
    return !memcmp(&a->grid_x, &b->grid_x, offsetof(Sample, source) - offsetof(Sample, grid_x));
}

// The sizes of a launch's data go to the hardware's samples of its shape.
static void carry_data_sizes(Profile *profile, const Profile *result, Text kernel) {
    const char *const names[] = {COUNTER_DISTINCT_READ_SECTORS, COUNTER_DISTINCT_HOST_SECTORS};
    Metrics *metrics = metrics_new(result);
    double value;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!metrics_of_sample(metrics, result->samples, names[i], &value, NULL)) continue;
        arreach(sample, profile->samples) {
            if (sample->kernel == kernel && have_same_shape(sample, result->samples))
                profile_put(profile, &(Counter){.value = value,
                                                .pid = sample->pid,
                                                .sample = sample->id,
                                                .name = profile_text_of(profile, names[i]),
                                                .source = SOURCE_ESTIMATED});
        }
    }
    metrics_free(metrics);
}

// Lines that the GPU counted stand.
static void carry_beside_hardware(Profile *profile, const Profile *result, Text kernel,
                                  bool is_longest) {
    carry_data_sizes(profile, result, kernel);
    if (is_longest)
        carry_lines(profile, result,
                    kernel_lines_of(profile, kernel).has_counts ? COUNTER_HOST_SECTORS : NULL);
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
        if (runs->use == CAPTURED_BESIDE_HARDWARE) {
            carry_beside_hardware(profile, result, job->kernel, job->is_longest);
        } else {
            carry_joined_sample(profile, result, is_traced ? &capture->launch->sample : NULL,
                                measured);
            carry_lines(profile, result, NULL);
        }
    }
    profile_free(result);
    return ran;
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
                      "Counting %zu captured launch%s on the software device%s.", runnable,
                      runnable == 1 ? "" : "es",
                      use == CAPTURED_BESIDE_HARDWARE ? ", for lines and the size of their data"
                                                      : "");
    arreach(job, jobs) {
        UnanalysedKernel failure = {.kernel = job->kernel, .in_library = job->in_library};
        if (!run_capture_job(&runs, job, &failure.why) &&
            !(use == CAPTURED_BESIDE_HARDWARE && kernel_lines_of(profile, job->kernel).has_counts))
            arrput(failures, failure);
    }
    if (runs.sampled)
        profile_notice(profile, NOTICE_NOTE,
                       "Of %zu captured launch%s only a sample of the blocks ran, so counts from "
                       "there are estimates.",
                       runs.sampled, runs.sampled == 1 ? "" : "es");
    unanalysed_tell(profile,
                    use == CAPTURED_BESIDE_HARDWARE ? "No lines were counted" : "Not analysed",
                    failures);
    profile_finish(profile);
    arrfree(failures);
    arrfree(jobs);
}
