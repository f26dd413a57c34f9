// Runs the program once for each further card. Nothing less would do: a program may size its
// launches by the card, and the card's limits may refuse them.
#include "runner/passes/other_cards.h"

#include <string.h>

#include "base/memory.h"
#include "runner/build/source.h"
#include "runner/launch/settings.h"

static bool run_as_card(const RunRequest *request, const RunListener *listener,
                        const GpuModel *card, Profile *again, Outcome *outcome, Error *error) {
    listener_tell(listener, NEWS_STEP, 0,
                  "--gpu: running the program again as the %s, with its output hidden.",
                  card->name);
    model_choose(card);
    const char *given = request->words[0];
    char *program =
        runner_is_source(given) ? build_source(request, listener, error) : xstrdup(given);
    if (!program) return false;
    ProgramRun run = {.request = request,
                      .listener = listener,
                      .program = program,
                      .environment = settings_of_request(request, again),
                      .is_repeat = true,
                      .silent = true};
    bool ran = launch_program(&run, again, outcome, error);
    environment_free(&run.environment);
    free(program);
    return ran;
}

// False, with the first of them, if anything went wrong that did not on the first card.
static bool ran_as_well(const Profile *again, const Outcome *outcome, const Profile *profile,
                        const Outcome *first, Error *why) {
    arreach(notice, again->notices) {
        if (notice->level == NOTICE_ERROR)
            return error_set(why, "%s", profile_string(again, notice->text));
    }
    arreach(failure, again->failures) {
        const char *reason = profile_string(again, failure->reason);
        if (!profile_find_text(profile, reason)) return error_set(why, "a call failed: %s", reason);
    }
    if (profile_bug_count(again) > profile_bug_count(profile))
        return error_set(why, "it shows a bug, which `warpsight check --gpu` explains");
    if (!outcome_is_whole(outcome, why)) return false;
    return outcome->code == first->code || !outcome->code ||
           error_set(why, "run with no standard input, it ended with status %d", outcome->code);
}

static void carry_kernel_times(Profile *to, const Profile *from, const ModelledCard *card) {
    Total *totals = profile_totals(from, TOTAL_KERNEL, ALL_PROCESSES);
    arreach(total, totals) {
        profile_put(to,
                    &(CardTime){.calls = total->calls,
                                .time = total->time,
                                .pid = card->pid,
                                .place = card->place,
                                .kernel = profile_text_of(to, profile_string(from, total->name))});
    }
    arrfree(totals);
}

void other_cards_collect(const RunRequest *request, const RunListener *listener,
                         const Outcome *first, Profile *profile) {
    bool stopped = outcome_was_stopped(first);
    for (uint32_t place = 1; profile->processes && place < arrlenu(request->cards); place++) {
        const GpuModel *model = request->cards[place];
        ModelledCard card = card_record(model);
        card.pid = profile->processes->pid;
        card.place = place;
        card.model = profile_text_of(profile, model->id);
        card.name = profile_text_of(profile, model->name);
        Profile *again = profile_new(request->backend->id);
        again->schedule = profile->schedule;
        Outcome outcome = {0};
        Error why = {"it was not run, since an earlier run was stopped"};
        if (stopped || !run_as_card(request, listener, model, again, &outcome, &why) ||
            !ran_as_well(again, &outcome, profile, first, &why))
            card.failure = profile_text_of(profile, why.message);
        stopped |= outcome.interrupt != 0;
        profile_put(profile, &card);
        carry_kernel_times(profile, again, &card);
        profile_free(again);
    }
}
