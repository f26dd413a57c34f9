// The runner, with a listener that keeps what it hears.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "runner/passes/deep.h"
#include "runner/runner.h"
#include "unit.h"

static struct {
    int starts, open_progress;
    char notice[256];
} heard;

static void fail_on_news(NewsKind kind, uint32_t pid, const char *text) {
    fail_msg("news of kind %d from %u: %s", kind, pid, text);
}

static void keep_notice(const Profile *profile, const Notice *notice) {
    snprintf(heard.notice, sizeof heard.notice, "%s", profile_string(profile, notice->text));
}

static Progress *begin_progress(void) { return heard.open_progress++, NULL; }
static void end_progress(void) { heard.open_progress--; }
static void count_start(void *starts) { ++*(int *)starts; }

static bool mark_environment(Environment *environment, const char *path, Profile *profile,
                             Error *error) {
    (void)profile, (void)error;
    environment_set(environment, "PREPARED_FOR", "%s", basename(path));
    return true;
}

static bool never_starts(Error *why) { return error_set(why, "it is made up"); }

// All that a back end is to the runner.
static const BackendOps made_up = {
    .id = BACKEND_GPU, .prepare = mark_environment, .can_start = never_starts};

static bool run_words(RunRequest request, const char *program, const char *script, Outcome *outcome,
                      Error *error) {
    memset(&heard, 0, sizeof heard);
    RunListener listener = {.on_news = fail_on_news,
                            .on_notice = keep_notice,
                            .begin_progress = begin_progress,
                            .end_progress = end_progress,
                            .on_start = count_start,
                            .context = &heard.starts};
    const char **words = NULL;
    arrput(words, program), arrput(words, "-c"), arrput(words, script);
    request.backend = &made_up;
    request.words = words;
    Profile *profile = profile_new(made_up.id);
    bool ran = runner_profile(&request, &listener, profile, outcome, error);
    profile_free(profile);
    arrfree(words);
    assert_int_equal(heard.open_progress, 0);
    return ran;
}

static void the_request_and_the_back_end_reach_the_program(void **state) {
    (void)state;
    Outcome outcome;
    Error error;
    const char *script =
        "[ \"$PREPARED_FOR,$WARPSIGHT_PAUSED,$WARPSIGHT_SENSORS\" = sh,1, ] && exit 7";
    assert_true(run_words((RunRequest){.paused = true}, "sh", script, &outcome, &error));
    assert_int_equal(outcome_status(&outcome), 7);
    assert_int_equal(heard.starts, 1);
    assert_non_null(
        strstr(heard.notice, "CUDA cannot start (see `warpsight doctor`): it is made up"));
}

static void a_signal_is_an_outcome_and_no_error(void **state) {
    (void)state;
    Outcome outcome;
    Error error;
    assert_true(run_words((RunRequest){.check = true}, "sh", "kill -KILL $$", &outcome, &error));
    assert_int_equal(outcome.signal, SIGKILL);
    assert_false(outcome_is_whole(&outcome, &error));
    assert_string_equal(heard.notice, "");
}

static void what_cannot_start_is_an_error(void **state) {
    (void)state;
    Outcome outcome;
    Error error;
    assert_false(run_words((RunRequest){0}, "./absent", "", &outcome, &error));
    assert_string_equal(error.message, "cannot find the program ./absent");
    assert_false(run_words((RunRequest){0}, "absent.cu", "", &outcome, &error));
    assert_non_null(strstr(error.message, "cannot read absent.cu"));
    assert_int_equal(heard.starts, 0);
}

// A summary has no launch shapes, so there is nothing to run again.
static void deep_takes_two_instances_of_a_template(void **state) {
    (void)state;
    Profile *profile = profile_new(BACKEND_GPU);
    const char *const instances[] = {"_Z4tileILi1EEvPf", "_Z4tileILi2EEvPf"};
    for (int i = 0; i < 2; i++)
        profile_put(
            profile,
            &(Total){.calls = 1, .time = 1000, .name = profile_text_of(profile, instances[i])});
    profile_finish(profile);
    deep_collect(&(ProgramRun){.request = &(RunRequest){.deep = true}}, &(CaptureStore){0}, true,
                 profile);
    assert_null(profile->notices);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_request_and_the_back_end_reach_the_program),
        cmocka_unit_test(a_signal_is_an_outcome_and_no_error),
        cmocka_unit_test(deep_takes_two_instances_of_a_template),
        cmocka_unit_test(what_cannot_start_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
