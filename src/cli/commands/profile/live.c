// Profiles a program.
#include "cli/commands/profile/live.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/profile/naming.h"
#include "cli/commands/profile/outputs.h"
#include "cli/commands/profile/present.h"
#include "cli/commands/profile/requests.h"
#include "cli/console.h"
#include "cli/run_news.h"
#include "runner/backends.h"
#include "runner/runner.h"

enum { DEFAULT_LAUNCHES_PER_KERNEL = 3, NVPROF_NON_ZERO = 9, NVPROF_SIGNAL = 15 };

static Fault find_program(const Options *options, Error *error) {
    const char *name = options->program[0];
    char *path = file_find_program(name);
    bool found =
        path || runner_is_plain_script(name) || (runner_is_source(name) && access(name, R_OK) == 0);
    free(path);
    if (found) return FAULT_NONE;
    if (options->style.nvprof) return error_set(error, "application not found."), FAULT_NOT_FOUND;
    if (access(name, F_OK) == 0) {
        if (access(name, X_OK) == 0 && !strchr(name, '/'))
            return error_set(error, "%s is not on the PATH; write ./%s", name, name),
                   FAULT_NOT_FOUND;
        error_set(error,
                  "%s is not a program, a .cu file or a .py file. For a saved profile, use -i %s",
                  name, name);
        return FAULT_NOT_EXECUTABLE;
    }
    Suggestion near = {.word = name};
    for (unsigned i = 0; command_at(i); i++) text_suggest(&near, command_at(i)->syntax.command);
    if (near.best)
        error_set(error, "cannot find %s. Did you mean `warpsight %s`?", name, near.best);
    else
        error_set(error, "cannot find %s", name);
    return FAULT_NOT_FOUND;
}

static uint32_t launches_per_kernel(const Options *options, const BackendOps *backend) {
    if (is_known(options->launches_per_kernel)) return (uint32_t)options->launches_per_kernel;
    // Counting costs the software device next to nothing.
    bool replays = backend->replays_kernels && (options->deep || options->asked);
    return replays && !options->style.nvprof ? DEFAULT_LAUNCHES_PER_KERNEL : 0;
}

static RunRequest request_of(const Options *options, const BackendOps *backend) {
    bool no_calls = option_is(options->trace, "gpu") || option_is(options->api_trace, "none");
    return (RunRequest){
        .backend = backend,
        .words = options->program,
        .nvcc_flags = options->nvcc_flags,
        .cards = options->cards,
        .timeout = options->timeout,
        .only_child = options->style.nvprof && !options->children,
        .output_aside = destinations_use_stdout(options->outputs),
        .paused = option_is(options->from_start, "off"),
        .no_runtime_calls = no_calls || option_is(options->api_trace, "driver"),
        .no_driver_calls = no_calls || option_is(options->api_trace, "runtime"),
        .no_gpu_work = option_is(options->trace, "api"),
        .no_managed = option_is(options->unified_memory, "off"),
        .real_clock = option_is(options->clock, "real"),
        .serial_kernels = option_is(options->concurrent, "off"),
        .sensors = option_is(options->sensors, "on"),
        .latencies = option_is(options->latencies, "on"),
        .call_sites = !options->style.nvprof,
        .annotate_mpi = options->annotate_mpi && !option_is(options->annotate_mpi, "off"),
        .replay = option_is(options->replay, "application") ? REPLAY_APPLICATION
                  : option_is(options->replay, "disabled")  ? REPLAY_NOTHING
                                                            : REPLAY_KERNEL,
        .counters = option_is(options->counters, "hardware") ? COUNTERS_HARDWARE
                    : option_is(options->counters, "replay") ? COUNTERS_REPLAY
                                                             : COUNTERS_AUTO,
        .deep = options->deep,
        .gated_rules = options->gate.fail_on.named,
    };
}

// 0 if the program ended well, or was stopped as asked.
static int status_of_program(const Options *options, const Outcome *outcome) {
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

static int present_run(const Options *options, Profile *profile, const Outcome *outcome, Log *log) {
    Error error;
    naming_apply(options, profile);
    Fault fault = present_profile(options, profile, outcome, log, &error);
    if (!fault && outcome->counted_nothing) {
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
    int ours = fault ? fault_report(fault, &error) : 0,
        theirs = status_of_program(options, outcome);
    return theirs ? theirs : ours;
}

typedef struct {
    Log *log;
    Fault fault; // if the runner fails
} LiveRun;

static void start_log(void *live) { log_start(((LiveRun *)live)->log); }

// The build has found more inputs.
static bool claim_outputs_again(void *context, Error *error) {
    LiveRun *live = context;
    if (profile_outputs_claim(live->log->options, error)) return true;
    live->fault = FAULT_CANNOT_WRITE;
    return false;
}

int live_run(const Options *options, Log *log) {
    Error error;
    LiveRun live = {log, FAULT_CANNOT_PROFILE};
    RunListener listener = run_news_listener();
    listener.on_built = claim_outputs_again;
    listener.on_start = start_log;
    listener.context = &live;
    Fault fault = find_program(options, &error);
    if (fault) return fault_report(fault, &error);
    const BackendOps *backend = backend_choose(options->backend, &listener, &error);
    if (!backend) return fault_report(FAULT_NO_DRIVER, &error);

    Profile *profile = profile_new(backend->id);
    // A captured launch is joined to its own time.
    profile->totals_only =
        !present_needs_records(options) && !(options->asked && backend->replays_kernels);
    profile->launches_per_kernel = launches_per_kernel(options, backend);
    profile->schedule = options->schedule;
    Text *named = NULL;
    fault = requests_resolve_live(options, profile, &named, &error);
    RunRequest request = request_of(options, backend);
    request.insisted_on = named;
    Outcome outcome;
    if (!fault && !runner_profile(&request, &listener, profile, &outcome, &error))
        fault = live.fault;
    int status = fault ? fault_report(fault, &error) : present_run(options, profile, &outcome, log);
    arrfree(named);
    profile_free(profile);
    return status;
}
