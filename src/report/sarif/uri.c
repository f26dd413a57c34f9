// Turns paths into URIs (RFC 3986).
#include "report/sarif/uri.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *percent_encoded(Arena *arena, const char *path) {
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    char *encoded = arena_alloc(arena, 3 * strlen(path) + 1), *at = encoded;
    for (; *path; path++)
        at += snprintf(at, sizeof "%00", strchr(PLAIN, *path) ? "%c" : "%%%02X",
                       (unsigned char)*path);
    return encoded;
}

// Of an absolute path, which need not exist here: it may be from a saved profile.
static const char *without_dot_segments(Arena *arena, const char *path) {
    char *clean = arena_alloc(arena, strlen(path) + 2), *end = clean;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && text_starts_with(path, "..")) {
            while (end > clean && *--end != '/') continue;
        } else if (length > 1 || *path != '.') {
            *end++ = '/';
            end = mempcpy(end, path, length);
        }
    }
    *end = '\0';
    return *clean ? clean : "/";
}

// The rest of the path, or NULL.
static const char *path_below_folder(const char *path, const char *folder) {
    if (!path || !folder || !text_starts_with(path, folder)) return NULL;
    const char *rest = path + (strcmp(folder, "/") == 0 ? 0 : strlen(folder));
    return rest[0] == '/' && rest[1] ? rest + 1 : NULL;
}

const char *uri_of_folder(Arena *arena, const char *folder) {
    return arena_printf(arena, "file://%s%s", percent_encoded(arena, folder),
                        text_ends_with(folder, "/") ? "" : "/");
}

const char *uri_of_file(Arena *arena, const char *path, const char *folder, bool *is_relative) {
    if (*path != '/') path = arena_printf(arena, "%s/%s", folder ?: "", path);
    char *real = realpath(path, NULL);
    path = without_dot_segments(arena, path);
    const char *rest = path_below_folder(real, folder) ?: path_below_folder(path, folder);
    *is_relative = rest != NULL;
    const char *uri =
        arena_printf(arena, "%s%s", rest ? "" : "file://", percent_encoded(arena, rest ?: path));
    free(real);
    return uri;
}
