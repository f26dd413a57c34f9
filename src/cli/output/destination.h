// The files of a command whose --json may be given several times, as a vector of paths.
#pragma once

#include <stdio.h>

#include "base/error.h"

// Adds this rank's name for a file, unless it is there already.
void output_paths_add(char ***paths, const char *path);
void output_paths_free(char **paths);

// `kind` is as for guard_claim.
bool output_paths_claim(char *const *paths, const char *kind, Error *error);
bool output_paths_use_stdout(char *const *paths);
// One that fails does not keep the others from being written.
bool output_paths_write(char *const *paths, const char *kind,
                        void (*write)(const void *subject, FILE *stream), const void *subject,
                        Error *error);
