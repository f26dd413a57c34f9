// Runs the user's program once under a back end, and reads what it recorded.
#pragma once

#include "runner/listener.h"
#include "runner/outcome.h"
#include "runner/request.h"

typedef struct {
    const RunRequest *request;
    const RunListener *listener;
    const char *program; // the request's first word, or what was built from that
    Environment environment;
    bool is_repeat; // the listener knows of its start and its processes from an earlier run
    // It gets no input, its standard output is discarded, and its notices are not told.
    bool silent;
} ProgramRun;

// A copy for a further run, with an environment of its own, which the caller frees.
ProgramRun launch_repeat_of(const ProgramRun *first);

// Adds the program's records to `profile`, and finishes it. False only if it could not be started.
bool launch_program(const ProgramRun *run, Profile *profile, Outcome *outcome, Error *error);
