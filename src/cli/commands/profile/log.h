// Where the report's text goes: a standard stream, the --log-file, or a log for each process.
#pragma once

#include "cli/commands/profile/options.h"

typedef struct {
    const Options *options;
    char *path;
    FILE *stream; // NULL under --quiet
    // The lines so far, until the run starts or, with %p in the name, until its processes are
    // known.
    bool holding, started;
    char *held;
    size_t held_size;
    bool failed; // log_start could not open the file
    Error failure;
} Log;

// Points the console at the log, but touches no file.
void log_prepare(Log *log, const Options *options);
// For when the run has started: opens the file. If that fails, the text goes to standard error, and
// log_close gives the cause.
void log_start(Log *log);
// Whether each process gets a log of its own, through log_turn_to.
bool log_is_per_process(const Log *log);
// Goes on in that process's log, which starts with the held lines that concern it.
bool log_turn_to(Log *log, uint32_t pid, Error *error);
// What a run that never started has said goes to standard error.
bool log_close(Log *log, Error *error);
