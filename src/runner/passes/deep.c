// Runs the program a second time where counters can be read, and else turns to its captures.
#include "runner/passes/deep.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "findings/kernel/counts_from.h"
#include "profile/source.h"
#include "record/settings.h"
#include "runner/passes/captured.h"
#include "runner/passes/carry.h"
#include "runner/passes/kernel_lines.h"

// The GPU counts the lines of one kernel: the user's longest.
static void ask_for_launches(Environment *environment, const Profile *profile,
                             const ChosenLaunch *chosen) {
    enum { USUAL_NS = 100000 };
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    const ChosenLaunch *counted = NULL;
    arreach(launch, chosen) {
        if (!counted && !launch->in_library) counted = launch;
        Time duration = launch->duration > 0 ? launch->duration : USUAL_NS;
        fprintf(stream, "%s%" PRIu64 " %" PRIu64 " %" PRId64 " %s\n", launch == counted ? "*" : "",
                launch->blocks, launch->threads, launch->is_longest ? duration : 0,
                profile_string(profile, launch->kernel));
    }
    fclose(stream);
    environment_set(environment, SETTING_ONLY_LAUNCHES, "%s", text);
    free(text);
}

// Each is optional: a rule does without what the chip lacks.
static void ask_for_counters(Environment *environment) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    const char *(*const lists[])(size_t) = {load_counter, counts_counter};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const char *name;
        for (size_t i = 0; (name = lists[list](i)); i++)
            fprintf(stream, "?%s\t\t\t%s\n", name, name);
    }
    fclose(stream);
    environment_set(environment, SETTING_COUNTERS, "%s", text);
    free(text);
}

// The run records nothing else.
static ProgramRun run_for_counters(const ProgramRun *traced, const CaptureStore *store,
                                   const ChosenLaunch *chosen, const Profile *profile) {
    ProgramRun run = launch_repeat_of(traced);
    Environment *environment = &run.environment;
    run.silent = true;
    ask_for_launches(environment, profile, chosen);
    ask_for_counters(environment);
    environment_set(environment, SETTING_LAUNCHES_PER_KERNEL, "%" PRIu32,
                    profile->launches_per_kernel);
    if (store->path) environment_set(environment, SETTING_CAPTURES, "%s", store->path);
    environment_set(environment, SETTING_PASS, NULL);
    environment_set(environment, SETTING_CALL_SITES, NULL);
    environment_set(environment, SETTING_SENSORS, NULL);
    const char *const unwanted[] = {SETTING_NO_RUNTIME_CALLS, SETTING_NO_DRIVER_CALLS,
                                    SETTING_NO_GPU_WORK, SETTING_NO_MANAGED};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) environment_set(environment, unwanted[i], "1");
    return run;
}

// Adds what it counted to the profile. False if the run was stopped.
static bool collect_counters(const ProgramRun *traced, const CaptureStore *store,
                             const ChosenLaunch *chosen, Profile *profile) {
    listener_tell(traced->listener, NEWS_STEP, 0,
                  "--deep: running the program again, with its output hidden, for the counters of "
                  "%zu kernel%s.",
                  arrlenu(chosen), arrlen(chosen) == 1 ? "" : "s");
    ProgramRun run = run_for_counters(traced, store, chosen, profile);
    Profile *again = profile_new(run.request->backend->id);
    Outcome outcome = {0};
    Error error;
    if (!launch_program(&run, again, &outcome, &error))
        profile_notice(profile, NOTICE_WARNING, "--deep could not run the program again: %s",
                       error.message);
    arreach(sample, again->samples) carry_sample(profile, again, sample, NULL);
    carry_lines(profile, again, NULL);
    carry_notices(profile, again);
    if (!again->samples && !again->notices && outcome_status(&outcome))
        profile_notice(profile, NOTICE_WARNING,
                       "--deep counted nothing: run again, with no standard input, the program "
                       "ended with status %d.",
                       outcome_status(&outcome));
    profile_free(again);
    profile_finish(profile);
    environment_free(&run.environment);
    return !outcome_was_stopped(&outcome);
}

static void ask_for_line_information(Profile *profile, const ChosenLaunch *chosen) {
    bool is_lacking = false;
    arreach(launch, chosen) {
        KernelLines lines = kernel_lines_of(profile, launch->kernel);
        is_lacking |= !launch->in_library && lines.has_records && !lines.has_places;
    }
    if (is_lacking)
        profile_notice(profile, NOTICE_NOTE,
                       "For source lines in kernels, build with nvcc -lineinfo.");
}

static bool kernel_has_samples(const Profile *profile, Text kernel) {
    arreach(sample, profile->samples) if (sample->kernel == kernel) return true;
    return false;
}

// A counter may prove busy only in the second run, whose captures then stand in.
static void collect_with_hardware(const ProgramRun *traced, CaptureStore *store,
                                  const ChosenLaunch *chosen, Profile *profile) {
    if (!collect_counters(traced, store, chosen, profile)) return;
    capture_store_read(store, profile);
    ChosenLaunch *left = NULL;
    if (profile_counters_were_denied(profile) && traced->request->counters == COUNTERS_AUTO) {
        arreach(launch, chosen) if (!kernel_has_samples(profile, launch->kernel))
            arrput(left, *launch);
        captured_collect(traced, store, CAPTURED_FOR_RERUN, left, false, profile);
    } else {
        arreach(launch, chosen) {
            if (!launch->in_library && kernel_has_samples(profile, launch->kernel))
                arrput(left, *launch);
        }
        captured_collect(traced, store, CAPTURED_BESIDE_HARDWARE, left, false, profile);
    }
    arrfree(left);
}

static void tell_of_metrics_beyond_the_model(const RunRequest *request, Profile *profile) {
    arreach(asked, request->insisted_on) {
        const char *name = profile_string(profile, *asked);
        const Metric *metric = metric_named(name, false) ?: metric_named(name, true);
        if (*name && !metric_is_simulated(metric ?: &(Metric){.name = name, .formula = name}))
            profile_notice(profile, NOTICE_WARNING,
                           "\"%s\" needs the GPU's counters: the software device neither counts it "
                           "nor models it.",
                           name);
    }
}

void deep_collect(const ProgramRun *traced, CaptureStore *store, bool may_run_again,
                  Profile *profile) {
    const RunRequest *request = traced->request;
    ChosenLaunch *chosen =
        request->deep ? choice_of_launches(profile, request->gated_rules != 0) : NULL;
    if (request->counters == COUNTERS_REPLAY ||
        (request->counters == COUNTERS_AUTO && profile_counters_were_denied(profile))) {
        tell_of_metrics_beyond_the_model(request, profile);
        capture_store_read(store, profile);
        captured_collect(traced, store, CAPTURED_FOR_COUNTERS, chosen, profile->requests, profile);
    } else if (chosen && may_run_again) {
        collect_with_hardware(traced, store, chosen, profile);
    }
    ask_for_line_information(profile, chosen);
    arrfree(chosen);
}
