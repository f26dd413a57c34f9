// nvprof's --devices and --kernels.
#include "record/scope.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

static bool parse_devices(Scope *scope, const char *text) {
    if (!*text || strcmp(text, "all") == 0) return scope->devices = UINT64_MAX, true;
    for (char *end;; text = end + 1) {
        unsigned long device = strtoul(text, &end, 10);
        if (end == text || device >= MOST_DEVICES) return false;
        scope->devices |= 1ULL << device;
        if (*end != ',') return !*end;
    }
}

static bool parse_scope_field(Scope *scope, ScopeField field, const char *start, const char *end) {
    if (start == end) return true;
    char *text = strndup(start, (size_t)(end - start));
    if (!text) return false;
    if (field != SCOPE_NAME && !text[strspn(text, "0123456789")])
        scope->fields[field].number = strtoul(text, NULL, 10);
    scope->fields[field].given = regcomp(&scope->fields[field].pattern, text, REG_EXTENDED) == 0;
    free(text);
    return scope->fields[field].given;
}

// The name lies between the second colon and the last, so it may hold "::" itself. Text whose
// colons all come in pairs after a word, as in a::b::c, is a name alone.
static bool is_name_alone(const char *text) {
    for (const char *colon = text; (colon = strchr(colon, ':')); colon += 2)
        if (colon == text || colon[1] != ':' || colon[2] == ':' || !colon[2]) return false;
    return true;
}

static bool parse_kernels(Scope *scope, const char *text) {
    const char *end = text + strlen(text);
    if (is_name_alone(text)) return parse_scope_field(scope, SCOPE_NAME, text, end);
    const char *first = strchr(text, ':'), *second = strchr(first + 1, ':');
    const char *last = strrchr(text, ':');
    return second && second != last && parse_scope_field(scope, SCOPE_CONTEXT, text, first) &&
           parse_scope_field(scope, SCOPE_STREAM, first + 1, second) &&
           parse_scope_field(scope, SCOPE_NAME, second + 1, last) &&
           parse_scope_field(scope, SCOPE_INVOCATION, last + 1, end);
}

bool scope_parse(Scope *scope, const char *devices, const char *kernels) {
    *scope = (Scope){0};
    if (parse_devices(scope, devices) && parse_kernels(scope, kernels)) return true;
    scope_free(scope);
    return false;
}

void scope_free(Scope *scope) {
    for (ScopeField field = 0; field < SCOPE_FIELDS; field++)
        if (scope->fields[field].given) regfree(&scope->fields[field].pattern);
    *scope = (Scope){0};
}

// A pattern must match all of a number.
static bool number_matches(const Scope *scope, ScopeField field, uint64_t number) {
    if (!scope->fields[field].given) return true;
    if (scope->fields[field].number) return scope->fields[field].number == number;
    char text[24];
    int length = snprintf(text, sizeof text, "%" PRIu64, number);
    regmatch_t match;
    return regexec(&scope->fields[field].pattern, text, 1, &match, 0) == 0 &&
           match.rm_eo - match.rm_so == length;
}

static bool name_matches(const Scope *scope, const char *name) {
    return !scope->fields[SCOPE_NAME].given ||
           regexec(&scope->fields[SCOPE_NAME].pattern, name, 0, NULL, 0) == 0;
}

bool scope_matches(const Scope *scope, const Sample *launch, const char *symbol,
                   const char *demangled, uint64_t invocation) {
    return scope->devices >> launch->device % MOST_DEVICES & 1 &&
           number_matches(scope, SCOPE_CONTEXT, launch->context) &&
           number_matches(scope, SCOPE_STREAM, launch->stream) &&
           (!invocation || number_matches(scope, SCOPE_INVOCATION, invocation)) &&
           (name_matches(scope, demangled) || name_matches(scope, symbol));
}
