// The variables that the user's program gets on top of ours (see record/settings.h).
#pragma once

#include "base/error.h"

typedef struct {
    char **entries; // a vector of "NAME=value"
} Environment;

// Replaces an earlier value. A NULL format takes an earlier value back.
void environment_set(Environment *environment, const char *name, const char *format, ...)
    PRINTF_LIKE(3);
// Puts `first` ahead of what a list with colons, such as PATH, would hold for the program.
void environment_prepend(Environment *environment, const char *name, const char *first);
void environment_append(Environment *environment, const char *name, const char *last);
// Loads a library into the program, ahead of those that it would preload.
void environment_preload(Environment *environment, const char *path);

Environment environment_copy(const Environment *environment);
void environment_free(Environment *environment);

// These and ours, for execve: a vector that ends with NULL, of strings that it does not own.
char **environment_with_inherited(const Environment *environment);
