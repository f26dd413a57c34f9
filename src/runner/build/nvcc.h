// Runs nvcc, and keeps what it and its tools say.
#pragma once

#include "runner/build/command.h"

// The strings are in the command's arena.
typedef struct {
    int status;
    const char *messages; // for the user
    char *rules;          // make rules, with the headers that the preprocessor read
    char *link_trace;     // what the linker says of each file that it tries
} NvccRun;

// False if it could not be started. A signal that ends warpsight meanwhile first ends nvcc.
bool build_run_nvcc(BuildCommand *command, const char *output, NvccRun *run, Error *error);
