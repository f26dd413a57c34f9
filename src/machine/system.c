// What the kernel says of the machine, in /sys, /proc and /dev.
#include "machine/system.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"

static SystemText path_under_sysroot(const char *format, va_list arguments) {
    const char *root = getenv("WARPSIGHT_SYSROOT");
    SystemText path;
    int used = snprintf(path.text, sizeof path.text, "%.2048s", root ? root : "");
    vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
    return path;
}

#define LOCATE(path, format)                                 \
    va_list arguments;                                       \
    va_start(arguments, format);                             \
    SystemText path = path_under_sysroot(format, arguments); \
    va_end(arguments)

static SystemText read_system_file(const char *path) {
    SystemText content = {""};
    FILE *file = fopen(path, "re");
    if (!file) return content;
    size_t length = fread(content.text, 1, sizeof content.text - 1, file);
    fclose(file);
    while (length && isspace((unsigned char)content.text[length - 1])) length--;
    content.text[length] = '\0';
    return content;
}

SystemText system_read(const char *format, ...) {
    LOCATE(path, format);
    return read_system_file(path.text);
}

long system_number(const char *format, ...) {
    LOCATE(path, format);
    SystemText content = read_system_file(path.text);
    char *end;
    long number = strtol(content.text, &end, 0);
    return end == content.text ? UNKNOWN(long) : number;
}

SystemText system_resolve(const char *format, ...) {
    LOCATE(path, format);
    SystemText resolved;
    _Static_assert(sizeof resolved.text >= PATH_MAX, "realpath needs PATH_MAX bytes");
    if (!realpath(path.text, resolved.text)) resolved.text[0] = '\0';
    return resolved;
}

bool system_access(int mode, const char *format, ...) {
    LOCATE(path, format);
    return access(path.text, mode) == 0;
}

static int by_version(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

char **system_list(const char *format, ...) {
    LOCATE(pattern, format);
    char **names = NULL;
    glob_t found;
    if (glob(pattern.text, GLOB_NOSORT, NULL, &found) != 0) return NULL;
    for (size_t i = 0; i < found.gl_pathc; i++) arrput(names, xstrdup(basename(found.gl_pathv[i])));
    globfree(&found);
    arrsort(names, by_version);
    return names;
}

void system_list_free(char **names) {
    arreach(name, names) free(*name);
    arrfree(names);
}

SystemText system_field(const char *text, const char *name) {
    SystemText value = {""};
    size_t length = strlen(name);
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        if (strncmp(line, name, length) != 0 || line[length] != ':') continue;
        line += length + 1 + strspn(line + length + 1, " \t");
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(line, "\n"), line);
        break;
    }
    return value;
}

bool system_is_wsl(void) {
    return strcasestr(system_read("/proc/sys/kernel/osrelease").text, "microsoft") != NULL;
}

bool system_is_container(void) {
    SystemText groups = system_read("/proc/1/cgroup");
    return system_access(F_OK, "/.dockerenv") || system_access(F_OK, "/run/.containerenv") ||
           system_access(F_OK, "/.singularity.d") ||
           system_access(F_OK, "/run/secrets/kubernetes.io") || strstr(groups.text, "docker") ||
           strstr(groups.text, "kubepods") || strstr(groups.text, "lxc");
}
