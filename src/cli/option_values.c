// Checks and stores the values of options.
#include "cli/option_values.h"

#include <math.h>
#include <string.h>

#include "cli/output/destination.h"
#include "cli/output/guard.h"

bool option_is(const char *value, const char *word) { return value && strcmp(value, word) == 0; }

int option_choice_place(const char *choices, const char *word) {
    for (int place = 0; *choices; place++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0) return place;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

Fault option_check_choice(const GivenOption *given, Error *error) {
    const char *choices = given->option->value;
    if (!given->value || !strchr(choices, '|') || option_choice_place(choices, given->value) >= 0)
        return FAULT_NONE;
    error_set(error, "%s takes %s, not '%s'", given->spelling, choices, given->value);
    return FAULT_BAD_VALUE;
}

Fault option_check_name(const GivenOption *given, Error *error) {
    if (!option_is(given->value, "")) return FAULT_NONE;
    return error_set(error, "%s needs a name", given->spelling), FAULT_BAD_VALUE;
}

Fault option_set_switch(const GivenOption *given, Error *error) {
    (void)error;
    *(bool *)given->member = true;
    return FAULT_NONE;
}

Fault option_keep_word(const GivenOption *given, Error *error) {
    *(const char **)given->member = given->value;
    return option_check_choice(given, error);
}

Fault option_append_word(const GivenOption *given, Error *error) {
    (void)error;
    arrput(*(const char ***)given->member, given->value);
    return FAULT_NONE;
}

static Fault read_number(const GivenOption *given, bool whole, double *number, Error *error) {
    const Option *option = given->option;
    char *end;
    *number = strtod(given->value, &end);
    if (end != given->value && !*end && *number >= option->least && *number <= option->most &&
        (!whole || *number == floor(*number)) &&
        (!given->nvprof || !given->value[strspn(given->value, "0123456789")]))
        return FAULT_NONE;
    error_set(error, "%s takes a %snumber%s%s from %.10g to %.10g, not '%s'", given->spelling,
              whole ? "whole " : "", option->unit ? " of " : "", option->unit ? option->unit : "",
              option->least, option->most, given->value);
    return FAULT_BAD_VALUE;
}

Fault option_keep_whole(const GivenOption *given, Error *error) {
    double number;
    Fault fault = read_number(given, true, &number, error);
    if (!fault) *(int64_t *)given->member = (int64_t)number;
    return fault;
}

Fault option_keep_number(const GivenOption *given, Error *error) {
    return read_number(given, false, given->member, error);
}

Fault option_add_rules(const GivenOption *given, Error *error) {
    RuleGate *gate = given->member;
    gate->given = true;
    return fail_on_add(&gate->fail_on, given->value, error) ? FAULT_NONE : FAULT_BAD_OPTION;
}

Fault rule_gate_check(const RuleGate *gate, Error *error) {
    return !gate->given || fail_on_has_rules(&gate->fail_on, error) ? FAULT_NONE : FAULT_BAD_OPTION;
}

Fault option_add_json_file(const GivenOption *given, Error *error) {
    destinations_add(given->member, (Destination){.kind = given->command,
                                                  .name = given->value ? given->value : "-"});
    return option_check_name(given, error);
}

Fault option_allow_replacing(const GivenOption *given, Error *error) {
    (void)given, (void)error;
    guard_allow_replacing();
    return FAULT_NONE;
}
