// Reads the limits on this process's memory from Linux's files.
#include "soft/memory/host_limits.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

// A file's text, or "" if it cannot be read. The caller frees it.
static char *read_host_file(const char *folder, const char *name) {
    char *path = xasprintf("%s/%s", folder, name), *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "re");
    free(path);
    bool read = file && getdelim(&text, &size, '\0', file) > 0;
    if (file) fclose(file);
    return read ? text : (free(text), xstrdup(""));
}

// The number after `key` at the start of a line, or `otherwise`.
static uint64_t number_after_key(const char *text, const char *key, uint64_t otherwise) {
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL) {
        if (!text_starts_with(line, key)) continue;
        char *end;
        uint64_t number = strtoull(line + strlen(key), &end, 10);
        if (end == line + strlen(key)) break;
        if (text_starts_with(end, " kB")) number = MIN(number, HOST_UNLIMITED >> 10) << 10;
        return MIN(number, HOST_UNLIMITED);
    }
    return otherwise;
}

static uint64_t number_in_file(const char *folder, const char *name, const char *key,
                               uint64_t otherwise) {
    char *text = read_host_file(folder, name);
    uint64_t number = number_after_key(text, key, otherwise);
    free(text);
    return number;
}

// ---- Finding the cgroups ----

static bool list_names_memory(const char *list) {
    char *padded = xasprintf(",%s,", list);
    bool named = strstr(padded, ",memory,");
    free(padded);
    return named;
}

// The process's path in a hierarchy, or NULL. The caller frees it.
static char *own_cgroup_path(const char *root, bool is_v1) {
    char *text = read_host_file(root, "proc/self/cgroup"), *found = NULL;
    for (char *rest = text, *line; !found && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (is_v1 ? list_names_memory(controllers) : !*controllers)) found = xstrdup(line);
    }
    free(text);
    return found;
}

// mountinfo writes a space, and the like, as \040.
static char *unescape_mount_path(char *path) {
    for (char *at = path; (at = strchr(at, '\\')); at++) {
        if (strspn(at + 1, "01234567") < 3) continue;
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

// `top` is the cgroup that is seen at the mount point, as a container sees only its own.
static void add_cgroups_of_mount(HostFiles *files, const char *top, const char *point, bool is_v1) {
    char *own = own_cgroup_path(files->root, is_v1);
    size_t hidden = strcmp(top, "/") ? strlen(top) : 0;
    if (own && !strncmp(own, top, hidden) && (!own[hidden] || own[hidden] == '/') &&
        !strstr(own, "/../")) {
        char *below = own + hidden, *end = strchr(below, '\0');
        if (!strcmp(below, "/")) end = below;
        for (; end; end = strrchr(below, '/')) {
            *end = '\0';
            arrput(files->cgroups,
                   ((MemoryCgroup){xasprintf("%s%s%s", files->root, point, below), is_v1}));
        }
    }
    free(own);
}

// A line is "ID PARENT DEVICE TOP POINT OPTIONS [TAGS...] - TYPE SOURCE OPTIONS".
static void add_cgroups_if_mounted(HostFiles *files, char *line) {
    char *tail = strstr(line, " - ");
    if (!tail) return;
    *tail = '\0', tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    bool is_v1 = !strcmp(type, "cgroup") && tail && list_names_memory(tail);
    if (!is_v1 && strcmp(type, "cgroup2") != 0) return;
    for (int field = 0; field < 3; field++) strsep(&line, " ");
    char *top = strsep(&line, " "), *point = strsep(&line, " ");
    if (point)
        add_cgroups_of_mount(files, unescape_mount_path(top), unescape_mount_path(point), is_v1);
}

HostFiles host_files_find(const char *root) {
    HostFiles files = {.root = xstrdup(root)};
    char *text = read_host_file(root, "proc/self/mountinfo");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        add_cgroups_if_mounted(&files, line);
    free(text);
    return files;
}

// ---- What is left ----

// Past memory.high nothing is killed, but without swap the process all but stops.
static uint64_t left_in_v2_cgroup(const char *folder) {
    uint64_t most = number_in_file(folder, "memory.max", "", HOST_UNLIMITED);
    uint64_t high = number_in_file(folder, "memory.high", "", HOST_UNLIMITED);
    if (MIN(most, high) == HOST_UNLIMITED) return HOST_UNLIMITED;
    char *stat = read_host_file(folder, "memory.stat");
    uint64_t cache = number_after_key(stat, "active_file ", 0) +
                     number_after_key(stat, "inactive_file ", 0) +
                     number_after_key(stat, "slab_reclaimable ", 0);
    free(stat);
    return bytes_left(MIN(most, high),
                      bytes_left(number_in_file(folder, "memory.current", "", 0), cache));
}

// The hierarchical limit includes those of cgroups that are not mounted here.
static uint64_t left_in_v1_cgroup(const char *folder) {
    char *stat = read_host_file(folder, "memory.stat");
    uint64_t own = number_in_file(folder, "memory.limit_in_bytes", "", HOST_UNLIMITED);
    uint64_t above = number_after_key(stat, "hierarchical_memory_limit ", HOST_UNLIMITED);
    uint64_t cache = number_after_key(stat, "total_active_file ", 0) +
                     number_after_key(stat, "total_inactive_file ", 0);
    free(stat);
    if (MIN(own, above) == HOST_UNLIMITED) return HOST_UNLIMITED;
    return bytes_left(MIN(own, above),
                      bytes_left(number_in_file(folder, "memory.usage_in_bytes", "", 0), cache));
}

HostAvailable host_available_bytes(const HostFiles *files) {
    HostAvailable least = {
        number_in_file(files->root, "proc/meminfo", "MemAvailable:", HOST_UNLIMITED),
        HOST_LIMIT_MACHINE};
    arreach(cgroup, files->cgroups) {
        uint64_t left = (cgroup->is_v1 ? left_in_v1_cgroup : left_in_v2_cgroup)(cgroup->folder);
        if (left < least.bytes) least = (HostAvailable){left, HOST_LIMIT_CGROUP};
    }
    return least;
}

static uint64_t left_under_rlimit(const HostFiles *files, int resource, const char *key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur >= HOST_UNLIMITED) return HOST_UNLIMITED;
    return bytes_left(limit.rlim_cur, number_in_file(files->root, "proc/self/status", key, 0));
}

static uint64_t left_to_commit(const HostFiles *files) {
    enum { NEVER_OVERCOMMIT = 2 };
    if (number_in_file(files->root, "proc/sys/vm/overcommit_memory", "", 0) != NEVER_OVERCOMMIT)
        return HOST_UNLIMITED;
    return bytes_left(number_in_file(files->root, "proc/meminfo", "CommitLimit:", HOST_UNLIMITED),
                      number_in_file(files->root, "proc/meminfo", "Committed_AS:", 0));
}

uint64_t host_address_bytes(const HostFiles *files) {
    return left_under_rlimit(files, RLIMIT_AS, "VmSize:");
}

uint64_t host_mappable_bytes(const HostFiles *files) {
    uint64_t addresses = host_address_bytes(files), commit = left_to_commit(files);
    uint64_t data = left_under_rlimit(files, RLIMIT_DATA, "VmData:");
    return MIN(addresses, MIN(commit, data));
}

uint64_t host_resident_bytes(const HostFiles *files) {
    return number_in_file(files->root, "proc/self/status", "VmRSS:", 0);
}
