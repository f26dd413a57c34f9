// Files: reading one whole, replacing one atomically, and the user's cache folder.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

// Maps a regular file, read-only.
bool file_map(const char *path, Bytes *bytes, Error *error);
void file_unmap(Bytes *bytes);

// Whether a path leads to a pipe, a device or a folder.
bool file_is_special(const char *path);
// Whether it stands for an open file, as /dev/fd/3 does.
bool file_is_descriptor(const char *path);
// The absolute name of the file that a path leads to, which need not exist. The caller frees it.
char *file_resolve(const char *path);

// A file that takes the place of `path` only once it is whole, and keeps its mode and the links
// that lead to it. Write to `temporary`, then commit or discard; either frees the struct's strings.
typedef struct {
    char *path, *temporary;
} Replacement;
bool file_replace_begin(Replacement *file, const char *path, Error *error);
bool file_replace_commit(Replacement *file, Error *error);
void file_replace_discard(Replacement *file);

// Creates a private folder, and those above it.
bool file_make_folder(const char *path, Error *error);
// Removes a folder and all in it.
void file_remove_tree(const char *path);

// $TMPDIR, or /tmp if that is unset or empty.
const char *file_temporary_folder(void);

// $XDG_CACHE_HOME/warpsight/NAME or ~/.cache/warpsight/NAME, whose folder it creates. The caller
// frees the path.
char *file_cache_path(const char *name, Error *error);

// Where the shell would find a program, or NULL. The caller frees the path.
char *file_find_program(const char *name);

// A file of this installation, such as "lib/warpsight/libwarpsight-collector.so". The caller frees
// it.
char *file_installed_path(const char *relative);
