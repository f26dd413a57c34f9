// The gate behind --fail-on. It takes rule ids with commas between, or "all", which leaves out
// `startup`; "-ID" takes a rule out again, as in "all,-pageable-copy".
#pragma once

#include "findings/evidence.h"
#include "findings/findings.h"

typedef struct {
    RuleSet rules;
    RuleSet named; // those of them given by id
} FailOn;

// 0 if there is no such rule.
RuleSet fail_on_rule_bit(const char *id);

// Adds a list to those before it. False for an unknown id, with the nearest known one.
bool fail_on_add(FailOn *fail_on, const char *text, Error *error);
// After the last list: false if they leave no rule.
bool fail_on_has_rules(const FailOn *fail_on, Error *error);

// False, with a sentence that names them, if there are findings of the listed rules.
bool fail_on_passes(const FailOn *fail_on, const Findings *findings, Error *error);

// What the rules were run on.
typedef struct {
    const Findings *findings;
    Shown shown;
    bool is_job; // its ranks were compared
} Judged;

// False, with the cause, if a rule that is named by id could not be judged, or if none could.
bool fail_on_judged(const FailOn *fail_on, const Judged *judged, Error *error);
// False, with a sentence that lists them, if "all" took in rules that could not be judged.
bool fail_on_judged_all(const FailOn *fail_on, const Judged *judged, Error *error);
