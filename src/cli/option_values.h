// The kinds of option that commands share. Each says what its member is.
#pragma once

#include "cli/option_parser.h"
#include "findings/fail_on.h"

// --fail-on.
typedef struct {
    FailOn fail_on;
    bool given;
} RuleGate;

// After the last option: a fault if its lists leave no rule.
Fault rule_gate_check(const RuleGate *gate, Error *error);

OptionTaker option_set_switch;  // bool
OptionTaker option_keep_word;   // const char *; one of its choices, if it has any
OptionTaker option_append_word; // a vector of const char *
OptionTaker option_keep_whole;  // int64_t, from `least` to `most`
OptionTaker option_keep_number; // double, in that range; a whole one for nvprof
OptionTaker option_add_rules;   // a RuleGate
// A vector of Destination, of the command's kind. With no value, standard output.
OptionTaker option_add_json_file;
OptionTaker option_allow_replacing; // none

// For a taker of a command's own.
Fault option_check_choice(const GivenOption *given, Error *error);
Fault option_check_name(const GivenOption *given, Error *error);
// The place of a word among "a|b|c", or -1.
int option_choice_place(const char *choices, const char *word);
// Whether an option was given this very word.
bool option_is(const char *value, const char *word);

// The starts of rows that are the same in several tables.
#define FORCE_OPTION "force-overwrite", 'f', NULL, option_allow_replacing
#define SCHEDULE_OPTION(offset) \
    "schedule", 0, "SEED", option_keep_whole, offset, .most = UINT32_MAX, .ours = true
#define TIMEOUT_OPTION(offset) \
    "timeout", 't', "SECONDS", option_keep_number, offset, .most = 999999999, .unit = "seconds"
