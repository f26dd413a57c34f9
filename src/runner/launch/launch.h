// Runs the user's program under a back end, and reads what it recorded.
#pragma once

#include "profile/profile.h"

typedef struct {
    Backend backend;    // BACKEND_GPU or BACKEND_SOFT
    char **argv;        // argv[0] is the program, found as the shell would
    char **environment; // a vector of "NAME=value" added to ours; see launch_set
    double timeout;     // seconds from the start of CUDA; 0 for none
    bool announce;      // print nvprof's "is profiling process" line
    bool show_notices;  // print notices, other than notes, as they come
    bool silent;        // discard the program's standard output, and give it no input
    bool output_aside;  // send the program's standard output to standard error
    bool only_child;    // its children are not recorded, and so not waited for
    // Called, if set, once the program has started.
    void (*on_start)(void *context);
    void *context;
} Launch;

typedef struct {
    int code;      // its exit status, if it exited
    int signal;    // or the signal that ended it
    int interrupt; // a signal that asked the launcher to end the run, or 0
    bool timed_out;
    uint32_t pid;
    uint32_t left_running; // a process that outlives the run, and is no daemon; or 0
} Outcome;

// Sets a variable for the program (see record/settings.h), replacing an earlier value. A NULL
// format takes an earlier value back.
void launch_set(Launch *launch, const char *name, const char *format, ...) PRINTF_LIKE(3);
// Puts `first` ahead of what a list with colons, such as PATH, would hold for the program.
void launch_prepend(Launch *launch, const char *name, const char *first);
// Loads a library into the program, ahead of those that it would preload.
void launch_preload(Launch *launch, const char *path);
// A copy, with an environment of its own.
Launch launch_copy(const Launch *launch);
void launch_free(Launch *launch);

// Adds the program's records to `profile`, and finishes it. False only if it could not be started.
bool launch_run(const Launch *launch, Profile *profile, Outcome *outcome, Error *error);

// The status that a shell would give.
static inline int outcome_status(const Outcome *outcome) {
    return outcome->signal ? 128 + outcome->signal : outcome->code;
}

static inline bool outcome_was_stopped(const Outcome *outcome) {
    return outcome->timed_out || outcome->interrupt;
}

// Whether the program ran to its own end, and all that it started was seen. If not, `why` is a
// clause that says so.
bool outcome_is_whole(const Outcome *outcome, Error *why);
