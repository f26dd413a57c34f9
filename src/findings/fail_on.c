// The gate behind --fail-on: see fail_on.h.
#include "findings/fail_on.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

RuleSet fail_on_rule_bit(const char *id) {
    for (size_t i = 0; findings_rule_id(i); i++)
        if (strcmp(findings_rule_id(i), id) == 0) return (RuleSet)1 << i;
    return 0;
}

static bool refuse_unknown_rule(const char *id, Error *error) {
    Suggestion suggestion = {.word = id};
    text_suggest(&suggestion, "all");
    for (size_t i = 0; findings_rule_id(i); i++) text_suggest(&suggestion, findings_rule_id(i));
    if (suggestion.best)
        return error_set(error, "--fail-on: there is no rule '%.80s'; did you mean '%s'?", id,
                         suggestion.best);
    Arena arena = {0};
    const char *known = "all";
    for (size_t i = 0; findings_rule_id(i); i++)
        known = arena_printf(&arena, "%s, %s", known, findings_rule_id(i));
    error_set(error, "--fail-on: there is no rule '%.80s'; choose from %s", id, known);
    arena_free(&arena);
    return false;
}

static bool add_rule_word(FailOn *fail_on, const char *word, Error *error) {
    bool leave_out = word[0] == '-', all = strcmp(word + leave_out, "all") == 0;
    RuleSet bits = all ? 0 : fail_on_rule_bit(word + leave_out);
    for (size_t i = 0; all && findings_rule_id(i); i++)
        if (strcmp(findings_rule_id(i), "startup") != 0) bits |= (RuleSet)1 << i;
    if (!bits) return refuse_unknown_rule(word + leave_out, error);
    fail_on->rules = leave_out ? fail_on->rules & ~bits : fail_on->rules | bits;
    fail_on->named = (fail_on->named | (all ? 0 : bits)) & fail_on->rules;
    return true;
}

bool fail_on_add(FailOn *fail_on, const char *text, Error *error) {
    // An unset variable in a script gives an empty list.
    if (!text[strspn(text, ", ")]) return fail_on_has_rules(&(FailOn){0}, error);
    char *words = xstrdup(text), *rest = NULL;
    bool parsed = true;
    for (char *word = strtok_r(words, ", ", &rest); parsed && word;
         word = strtok_r(NULL, ", ", &rest))
        parsed = add_rule_word(fail_on, word, error);
    free(words);
    return parsed;
}

bool fail_on_has_rules(const FailOn *fail_on, Error *error) {
    return fail_on->rules ||
           error_set(error, "--fail-on names no rule: give ids with commas between, or 'all'");
}

// True if there are none. Else false, with their ids after `lead`.
static bool is_empty_else_list(RuleSet rules, const char *lead, Error *error) {
    Arena arena = {0};
    const char *ids = NULL;
    for (size_t i = 0; findings_rule_id(i); i++) {
        const char *id = findings_rule_id(i);
        if (rules >> i & 1) ids = ids ? arena_printf(&arena, "%s, %s", ids, id) : id;
    }
    if (ids) error_set(error, "--fail-on: %s %s", lead, ids);
    arena_free(&arena);
    return !rules;
}

bool fail_on_passes(const FailOn *fail_on, const Findings *findings, Error *error) {
    RuleSet found = 0;
    arreach(finding, findings->list) found |= fail_on_rule_bit(finding->rule);
    return is_empty_else_list(found & fail_on->rules, "found", error);
}

// The least that a profile must show for the rule to have had anything to judge.
static Shown least_shown(const char *rule) {
    static const struct {
        const char *rule;
        Shown least;
    } without_kernels[] = {{"alloc-in-loop", SHOWS_CALLS},
                           {"api-error", SHOWS_CALLS},
                           {"jit", SHOWS_CALLS},
                           {"slow-query", SHOWS_CALLS},
                           {"startup", SHOWS_CALLS},
                           {"default-stream", SHOWS_TRANSFERS},
                           {"excess-sync", SHOWS_TRANSFERS},
                           {"managed-faults", SHOWS_TRANSFERS},
                           {"pageable-copy", SHOWS_TRANSFERS},
                           {"peer-staging", SHOWS_TRANSFERS},
                           {"small-copies", SHOWS_TRANSFERS}};
    for (size_t i = 0; i < COUNT_OF(without_kernels); i++)
        if (strcmp(without_kernels[i].rule, rule) == 0) return without_kernels[i].least;
    return SHOWS_KERNELS;
}

static RuleSet inapplicable_rules(const Judged *judged) {
    if (judged->is_job) return 0;
    return fail_on_rule_bit(RULE_STRAGGLER) | fail_on_rule_bit(RULE_EXPOSED_COMMUNICATION);
}

// Why a rule could not be judged, or NULL.
static const char *why_not_judged(const Judged *judged, const char *rule) {
    if (fail_on_rule_bit(rule) & inapplicable_rules(judged))
        return "It compares the ranks of a job: give -i the files of them all.";
    if (judged->shown < least_shown(rule))
        return judged->shown == SHOWS_TRANSFERS ? "No kernel was recorded."
                                                : "No kernel or copy was recorded.";
    arreach(unchecked, judged->findings->unchecked) {
        if (strcmp(unchecked->rule, rule) == 0) return unchecked->remedy;
    }
    return NULL;
}

static RuleSet unjudged_rules(const FailOn *fail_on, const Judged *judged) {
    RuleSet rules = 0;
    for (size_t i = 0; findings_rule_id(i); i++)
        if (why_not_judged(judged, findings_rule_id(i))) rules |= (RuleSet)1 << i;
    return rules & fail_on->rules;
}

bool fail_on_judged(const FailOn *fail_on, const Judged *judged, Error *error) {
    if (fail_on->rules != fail_on->named && judged->shown < SHOWS_TRANSFERS)
        return error_set(error,
                         "--fail-on: no kernel or copy was recorded, so there is nothing to judge");
    RuleSet lacking = unjudged_rules(fail_on, judged);
    RuleSet needed = lacking == fail_on->rules ? lacking : lacking & fail_on->named;
    if (!needed) return true;
    const char *rule = findings_rule_id((size_t)__builtin_ctzll(needed));
    return error_set(error, "--fail-on: %s could not be checked. %s", rule,
                     why_not_judged(judged, rule));
}

bool fail_on_judged_all(const FailOn *fail_on, const Judged *judged, Error *error) {
    return is_empty_else_list(unjudged_rules(fail_on, judged) & ~inapplicable_rules(judged),
                              "could not check", error);
}
