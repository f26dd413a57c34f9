// Profiles a program.
#include "cli/commands/profile/live.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/profile/naming.h"
#include "cli/commands/profile/outputs.h"
#include "cli/commands/profile/present.h"
#include "cli/commands/profile/requests.h"
#include "cli/console.h"
#include "record/settings.h"
#include "runner/backends.h"
#include "runner/build/source.h"
#include "runner/emptiness.h"
#include "runner/passes/application_replay.h"
#include "runner/passes/deep.h"
#include "version.h"

enum { DEFAULT_LAUNCHES_PER_KERNEL = 3, NVPROF_NON_ZERO = 9, NVPROF_SIGNAL = 15 };

static bool is_source(const char *program) { return text_ends_with(program, ".cu"); }

static Fault check_program(const Options *options, Error *error) {
    const char *name = options->program[0];
    char *path = file_find_program(name);
    bool found = path || (is_source(name) && access(name, R_OK) == 0);
    free(path);
    if (found) return FAULT_NONE;
    if (options->style.nvprof) return error_set(error, "application not found."), FAULT_NOT_FOUND;
    if (access(name, F_OK) == 0) {
        if (access(name, X_OK) == 0 && !strchr(name, '/'))
            return error_set(error, "%s is not on the PATH; write ./%s", name, name),
                   FAULT_NOT_FOUND;
        error_set(error, "%s is not a program or a .cu file. For a saved profile, use -i %s", name,
                  name);
        return FAULT_NOT_EXECUTABLE;
    }
    Suggestion near = {.word = name};
    for (unsigned i = 0; command_at(i); i++) text_suggest(&near, command_at(i)->name);
    if (near.best)
        error_set(error, "cannot find %s. Did you mean `warpsight %s`?", name, near.best);
    else
        error_set(error, "cannot find %s", name);
    return FAULT_NOT_FOUND;
}

static uint32_t launches_per_kernel(const Options *options, Backend backend) {
    if (options->launches_per_kernel)
        return (uint32_t)strtoul(options->launches_per_kernel, NULL, 10);
    // Counting costs the software device next to nothing.
    bool replays = backend == BACKEND_GPU && (options->deep || options->asked);
    return replays && !options->style.nvprof ? DEFAULT_LAUNCHES_PER_KERNEL : 0;
}

static void configure(Launch *launch, const Options *options, const Profile *profile) {
    bool no_calls = option_is(options->trace, "gpu") || option_is(options->api_trace, "none");
    const struct {
        const char *name;
        bool on;
    } switches[] = {
        {SETTING_PAUSED, option_is(options->from_start, "off")},
        {SETTING_NO_RUNTIME_CALLS, no_calls || option_is(options->api_trace, "driver")},
        {SETTING_NO_DRIVER_CALLS, no_calls || option_is(options->api_trace, "runtime")},
        {SETTING_NO_GPU_WORK, option_is(options->trace, "api")},
        {SETTING_NO_MANAGED, option_is(options->unified_memory, "off")},
        {SETTING_SERIAL_KERNELS, option_is(options->concurrent, "off")},
        {SETTING_SENSORS, option_is(options->sensors, "on")},
        {SETTING_NO_REPLAY, option_is(options->replay, "disabled")},
        {SETTING_LATENCIES, option_is(options->latencies, "on")},
        {SETTING_CALL_SITES, !options->style.nvprof},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (switches[i].on) launch_set(launch, switches[i].name, "1");
    if (launch->only_child) launch_set(launch, SETTING_ONLY_CHILD_OF, "%d", getpid());
    if (profile->launches_per_kernel)
        launch_set(launch, SETTING_LAUNCHES_PER_KERNEL, "%u", profile->launches_per_kernel);
    if (option_is(options->replay, "application")) launch_set(launch, SETTING_PASS, "0");
    if (launch->backend == BACKEND_GPU) requests_send(options, profile, launch);
    if (options->annotate_mpi && !option_is(options->annotate_mpi, "off")) {
        char *library = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-mpi.so");
        launch_preload(launch, library);
        free(library);
    }
}

// 0 if the program ended well, or was stopped as asked.
static int status_of(const Options *options, const Outcome *outcome) {
    if (outcome->timed_out) return 0;
    if (!options->style.nvprof) {
        if (outcome->signal)
            console_warning("The program was ended by signal %d (%s).", outcome->signal,
                            strsignal(outcome->signal));
        return outcome_status(outcome);
    }
    if (outcome->signal)
        return console_error(NVPROF_SIGNAL, "Application received signal %d", outcome->signal);
    if (outcome->code)
        return console_error(NVPROF_NON_ZERO, "Application returned non-zero code %d",
                             outcome->code);
    return 0;
}

// The further runs of --replay-mode application and of --deep.
static void run_again(const Options *options, Launch *launch, Profile *profile) {
    size_t told = arrlenu(profile->notices);
    if (option_is(options->replay, "application")) application_replay(launch, profile);
    launch_set(launch, SETTING_PASS, NULL);
    launch->show_notices = launch->announce = false;
    if (options->deep) deep_collect(launch, options->fail_on.named, profile);
    for (; told < arrlenu(profile->notices); told++)
        if (profile->notices[told].level != NOTICE_NOTE)
            console_notice(profile, &profile->notices[told]);
}

static int run_and_present(const Options *options, Launch *launch, Profile *profile, Log *log) {
    Error error;
    Outcome outcome;
    configure(launch, options, profile);
    if (!launch_run(launch, profile, &outcome, &error))
        return options_fail(options, FAULT_CANNOT_PROFILE, &error);
    emptiness_explain(options, profile);
    bool met = requests_were_met(profile);
    if (launch->backend == BACKEND_GPU && !outcome.signal && !outcome_was_stopped(&outcome))
        run_again(options, launch, profile);
    naming_apply(options, launch->argv[0], profile);

    Fault fault = present(options, profile, &outcome, log, &error);
    if (!fault && !met) {
        error_set(&error, "None of the events/metrics that were asked for could be collected%s",
                  profile->notices ? "."
                                   : ": no launch was in the scope of --kernels and --devices.");
        fault = FAULT_CANNOT_PROFILE;
    }
    if (!fault && profile_has_error(profile)) {
        error_set(&error,
                  "A part of the program could not be run or recorded; the cause is above.");
        fault = FAULT_CANNOT_PROFILE;
    }
    int ours = fault ? options_fail(options, fault, &error) : 0,
        theirs = status_of(options, &outcome);
    return theirs ? theirs : ours;
}

static void start_log(void *log) { log_start(log); }

int live_run(const Options *options, Log *log) {
    Error error;
    Launch launch = {.timeout = options->timeout ? strtod(options->timeout, NULL) : 0,
                     .announce = options->style.nvprof,
                     .show_notices = true,
                     .output_aside = destinations_use_stdout(options),
                     .only_child = options->style.nvprof && !options->children,
                     .on_start = start_log,
                     .context = log};
    Fault fault = check_program(options, &error);
    if (!fault && !backend_choose(options, &launch.backend, &error)) fault = FAULT_NO_DRIVER;
    if (fault) return options_fail(options, fault, &error);

    Profile *profile = profile_new(launch.backend);
    profile->totals_only = !present_needs_records(options);
    profile->launches_per_kernel = launches_per_kernel(options, launch.backend);
    fault = requests_resolve(options, true, profile, &error);
    char *built = NULL;
    if (!fault && is_source(options->program[0]) &&
        !(built = build_source(options->program[0], options->nvcc_flags, launch.backend, &error)))
        fault = FAULT_CANNOT_PROFILE;
    if (built && !destinations_check(options, &error)) fault = FAULT_CANNOT_WRITE;
    for (char **word = options->program; *word; word++) arrput(launch.argv, *word);
    arrput(launch.argv, NULL);
    if (built) launch.argv[0] = built;

    int status = fault ? options_fail(options, fault, &error)
                       : run_and_present(options, &launch, profile, log);
    free(built);
    arrfree(launch.argv);
    launch_free(&launch);
    profile_free(profile);
    return status;
}
