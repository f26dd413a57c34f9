// The steps of a run: the build, the traced run, and any further passes.
#include "runner/runner.h"

#include <signal.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "record/settings.h"
#include "runner/build/source.h"
#include "runner/emptiness.h"
#include "runner/launch/settings.h"
#include "runner/passes/application_replay.h"
#include "runner/passes/deep.h"
#include "runner/passes/other_cards.h"

static bool requests_were_met(const Profile *profile) {
    if (!profile->requests || profile->samples) return true;
    arreach(notice, profile->notices) {
        if (notice->level == NOTICE_NO_COUNTERS || notice->level == NOTICE_ERROR) return false;
    }
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_KERNEL) return false;
    }
    return true;
}

// A program that was built from a .cu file goes by that name, not by its place in the cache.
static void name_after_source(Profile *profile, const char *built, const char *source) {
    arreach(process, profile->processes) {
        const char *command = profile_string(profile, process->command);
        if (!text_starts_with(command, built)) continue;
        char *named = xasprintf("%s%s", source, command + strlen(built));
        process->command = profile_text_of(profile, named);
        free(named);
    }
}

static bool run_all_passes(const ProgramRun *run, CaptureStore *store, Profile *profile,
                           Outcome *outcome, Error *error) {
    const RunRequest *request = run->request;
    if (!launch_program(run, profile, outcome, error)) return false;
    size_t told = arrlenu(profile->notices);
    if (!request->check) emptiness_explain(request, profile);
    listener_tell_notices(run->listener, profile, &told);
    outcome->counted_nothing = !requests_were_met(profile);
    // After Ctrl-C a report is still wanted. Any other signal asks the launcher to go.
    if (!request->backend->replays_kernels || (outcome->interrupt && outcome->interrupt != SIGINT))
        return true;
    bool may_run_again = !outcome->signal && !outcome_was_stopped(outcome);
    if (request->replay == REPLAY_APPLICATION && may_run_again) application_replay(run, profile);
    if (request->deep || profile->requests) deep_collect(run, store, may_run_again, profile);
    outcome->counted_nothing &= !profile->samples;
    listener_tell_notices(run->listener, profile, &told);
    return true;
}

static bool profile_executable(const char *program, const RunRequest *request,
                               const RunListener *listener, Profile *profile, Outcome *outcome,
                               Error *error) {
    ProgramRun run = {.request = request,
                      .listener = listener,
                      .program = program,
                      .environment = settings_of_request(request, profile)};
    CaptureStore store = {0};
    // The second run of --deep captures in any case, for source lines.
    bool stands_in = request->counters != COUNTERS_HARDWARE;
    if (request->backend->replays_kernels && (request->deep || (profile->requests && stands_in)))
        capture_store_open(&store, profile);
    if (stands_in && store.path)
        environment_set(&run.environment, SETTING_CAPTURES, "%s", store.path);
    bool ran = run_all_passes(&run, &store, profile, outcome, error);
    capture_store_close(&store);
    environment_free(&run.environment);
    return ran;
}

static bool profile_program(const RunRequest *request, const RunListener *listener,
                            Profile *profile, Outcome *outcome, Error *error) {
    const char *given = request->words[0];
    if (!runner_is_source(given))
        return profile_executable(given, request, listener, profile, outcome, error);
    char *built = build_source(request, listener, error);
    bool ran = built && (!listener->on_built || listener->on_built(listener->context, error)) &&
               profile_executable(built, request, listener, profile, outcome, error);
    if (ran) name_after_source(profile, built, given);
    free(built);
    return ran;
}

bool runner_profile(const RunRequest *request, const RunListener *listener, Profile *profile,
                    Outcome *outcome, Error *error) {
    if (!profile_program(request, listener, profile, outcome, error)) return false;
    other_cards_collect(request, listener, outcome, profile);
    return true;
}
