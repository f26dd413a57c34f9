// nvprof's patterns in file names and labels.
#include "cli/output/pattern.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/settings.h"

// The name of the variable in the %q{...} that `at` points to, or NULL. The caller frees it.
static char *pattern_variable_at(const char *at) {
    const char *end = at[1] == 'q' && at[2] == '{' ? strchr(at, '}') : NULL;
    return end ? xasprintf("%.*s", (int)(end - at - 3), at + 3) : NULL;
}

PatternFault pattern_check(const char *pattern, bool is_label, Error *error) {
    for (const char *at = pattern; (at = strchr(at, '%')); at += 2) {
        char *variable = pattern_variable_at(at);
        bool unset = variable && !getenv(variable);
        bool known = variable || (at[1] && strchr(is_label ? "ph%i" : "ph%", at[1]));
        if (unset) error_set(error, "cannot find environment variable \"%s\"", variable);
        free(variable);
        if (unset) return PATTERN_UNSET_VARIABLE;
        if (known) continue;
        error_set(error, "after a %% in \"%s\" there must be p, h, q{VARIABLE} or %%", pattern);
        return PATTERN_MALFORMED;
    }
    return PATTERN_GOOD;
}

bool pattern_has(const char *pattern, char letter) {
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == letter) return true;
    return false;
}

bool pattern_has_number(const char *pattern, int64_t number) {
    bool found = false;
    for (const char *at = pattern; !found && (at = strchr(at, '%')) && at[1]; at += 2) {
        char *variable = pattern_variable_at(at);
        found = variable && setting_number(variable, number - 1) == number;
        free(variable);
    }
    return found;
}

char *pattern_expand(const char *pattern, uint32_t pid, uint32_t id) {
    char *text, host[HOST_NAME_MAX + 1] = "";
    size_t size;
    gethostname(host, sizeof host - 1);
    FILE *out = open_memstream(&text, &size);
    for (const char *at = pattern; *at; at++) {
        char *variable = *at == '%' ? pattern_variable_at(at) : NULL;
        if (variable)
            fputs(getenv(variable), out), at = strchr(at, '}');
        else if (*at != '%' || *++at == '%')
            fputc(*at, out);
        else if (*at == 'h')
            fputs(host, out);
        else
            fprintf(out, "%u", *at == 'p' ? pid : id);
        free(variable);
    }
    fclose(out);
    return text;
}
