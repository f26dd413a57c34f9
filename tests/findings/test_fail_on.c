// The list of rules that --fail-on takes.
#include <string.h>

#include "findings/fail_on.h"
#include "unit.h"

static FailOn list_of(const char *text) {
    FailOn list = {0};
    assert_true(fail_on_add(&list, text, &(Error){""}));
    return list;
}

static bool has_rule(const FailOn *list, const char *id) {
    return list->rules & fail_on_rule_bit(id);
}

static void lists_add_and_take_away(void **state) {
    (void)state;
    FailOn list = list_of("jit, excess-sync");
    assert_true(has_rule(&list, "jit") && has_rule(&list, "excess-sync"));
    assert_false(has_rule(&list, "idle-gpu"));
    assert_true(fail_on_add(&list, "idle-gpu", &(Error){""}));
    assert_true(has_rule(&list, "jit") && has_rule(&list, "idle-gpu"));

    list = list_of("all,-jit");
    assert_true(has_rule(&list, "idle-gpu"));
    assert_false(has_rule(&list, "jit") || has_rule(&list, "startup"));
}

static void bad_lists_are_refused(void **state) {
    (void)state;
    FailOn list = {0};
    Error error;
    assert_false(fail_on_add(&list, "jit,excess_synk", &error));
    assert_non_null(strstr(error.message, "did you mean 'excess-sync'"));
    assert_false(fail_on_add(&list, "zzzzzzzzzz", &error));
    assert_non_null(strstr(error.message, "pageable-copy"));
    assert_false(fail_on_add(&list, ",", &error));
    list = list_of("-jit");
    assert_false(fail_on_has_rules(&list, &error));
}

static void only_listed_findings_fail(void **state) {
    (void)state;
    Findings findings = {0};
    arrput(findings.list, (Finding){.rule = "api-error"});
    arrput(findings.list, (Finding){.rule = "api-error"});
    arrput(findings.list, (Finding){.rule = "startup"});
    Error error;
    FailOn all = list_of("all"), jit = list_of("jit");
    assert_false(fail_on_passes(&all, &findings, &error));
    assert_string_equal(error.message, "--fail-on: found api-error");
    assert_true(fail_on_passes(&jit, &findings, &error));
    findings_free(&findings);
}

// `cause` is NULL where the list can be judged.
static void expect_judged(const char *text, const Judged *judged, const char *cause) {
    FailOn list = list_of(text);
    Error error = {""};
    assert_int_equal(fail_on_judged(&list, judged, &error), !cause);
    assert_non_null(strstr(error.message, cause ? cause : ""));
}

static void a_named_rule_needs_its_evidence_and_all_lists_what_it_lacks(void **state) {
    (void)state;
    Findings findings = {0};
    arrput(findings.unchecked, ((Unchecked){"jit", "Try a GPU."}));
    Judged judged = {&findings, SHOWS_KERNELS, false};
    expect_judged("all", &judged, NULL);
    expect_judged("uncoalesced", &judged, NULL);
    expect_judged("all,jit", &judged, "jit could not be checked. Try a GPU.");
    expect_judged("uncoalesced,straggler", &judged, "ranks of a job");
    FailOn all = list_of("all");
    Error error;
    assert_false(fail_on_judged_all(&all, &judged, &error));
    assert_string_equal(error.message, "--fail-on: could not check jit");

    judged.shown = SHOWS_TRANSFERS;
    expect_judged("all,small-copies", &judged, NULL);
    expect_judged("uncoalesced", &judged, "No kernel was recorded.");
    judged.shown = SHOWS_CALLS;
    expect_judged("api-error", &judged, NULL);
    expect_judged("all", &judged, "nothing to judge");
    findings_free(&findings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_add_and_take_away),
        cmocka_unit_test(bad_lists_are_refused),
        cmocka_unit_test(only_listed_findings_fail),
        cmocka_unit_test(a_named_rule_needs_its_evidence_and_all_lists_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
