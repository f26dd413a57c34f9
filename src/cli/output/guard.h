// The one guard on the files that any command writes. Without -f, an output replaces only an empty
// file or earlier output of its kind. Even with -f, it replaces no input and no other output.
#pragma once

#include <stdio.h>

#include "base/file.h"
#include "cli/output/output_kinds.h"

// For -f.
void guard_allow_replacing(void);

// Notes a file that the command reads. A path that names none is passed over.
void guard_add_input(const char *path);
// The same for a vector of a program and its arguments, and for the files that those name.
void guard_add_program(const char *const *words);

// Takes a path for an output of a kind (see output_kinds.h), and touches nothing. False if it may
// not or cannot be written. "-" is standard output. An output may claim its path again.
bool guard_claim(const char *kind, const char *path, Error *error);

// stdout or stderr if the path leads where that does, as "-" and /dev/stdout do; else NULL.
FILE *guard_standard_stream(const char *path);

// An output that is being written.
typedef struct {
    FILE *stream;
    const char *path; // the caller's
    Replacement replacement;
} OutputFile;

// Both claim the path first. A regular file takes its place only once it is whole, unless it is
// opened in place, to be read as it grows.
bool output_open(OutputFile *file, const char *kind, const char *path, Error *error);
bool output_open_in_place(OutputFile *file, const char *kind, const char *path, Error *error);
bool output_close(OutputFile *file, Error *error);
