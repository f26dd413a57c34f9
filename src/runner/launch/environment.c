// Keeps the variables that are added for the user's program.
#include "runner/launch/environment.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"

static bool entry_has_name(const char *entry, const char *name) {
    size_t length = strcspn(name, "=");
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

void environment_set(Environment *environment, const char *name, const char *format, ...) {
    for (ptrdiff_t i = arrlen(environment->entries) - 1; i >= 0; i--) {
        if (!entry_has_name(environment->entries[i], name)) continue;
        free(environment->entries[i]);
        arrdel(environment->entries, i);
    }
    if (!format) return;
    va_list arguments;
    va_start(arguments, format);
    char *value = xvasprintf(format, arguments);
    va_end(arguments);
    arrput(environment->entries, xasprintf("%s=%s", name, value));
    free(value);
}

static void extend_list(Environment *environment, const char *name, const char *item,
                        bool goes_first) {
    const char *rest = getenv(name);
    arreach(entry, environment->entries) {
        if (entry_has_name(*entry, name)) rest = strchr(*entry, '=') + 1;
    }
    char *list = !rest || !*rest
                     ? xstrdup(item)
                     : xasprintf("%s:%s", goes_first ? item : rest, goes_first ? rest : item);
    environment_set(environment, name, "%s", list);
    free(list);
}

void environment_prepend(Environment *environment, const char *name, const char *first) {
    extend_list(environment, name, first, true);
}

void environment_append(Environment *environment, const char *name, const char *last) {
    extend_list(environment, name, last, false);
}

void environment_preload(Environment *environment, const char *path) {
    // LD_PRELOAD cannot hold a space, but the search path can.
    if (!strchr(path, ' ')) return environment_prepend(environment, "LD_PRELOAD", path);
    char *folder = xasprintf("%.*s", (int)(basename(path) - path), path);
    environment_prepend(environment, "LD_LIBRARY_PATH", folder);
    environment_prepend(environment, "LD_PRELOAD", basename(path));
    free(folder);
}

Environment environment_copy(const Environment *environment) {
    Environment copy = {0};
    arreach(entry, environment->entries) arrput(copy.entries, xstrdup(*entry));
    return copy;
}

void environment_free(Environment *environment) {
    arreach(entry, environment->entries) free(*entry);
    arrfree(environment->entries);
}

char **environment_with_inherited(const Environment *environment) {
    char **whole = NULL;
    arreach(entry, environment->entries) arrput(whole, *entry);
    for (char **inherited = environ; *inherited; inherited++) {
        bool replaced = false;
        arreach(entry, environment->entries) replaced |= entry_has_name(*inherited, *entry);
        if (!replaced) arrput(whole, *inherited);
    }
    arrput(whole, NULL);
    return whole;
}
