// How a run of the user's program ended.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    int code;      // its exit status, if it exited
    int signal;    // or the signal that ended it
    int interrupt; // a signal that asked the launcher to end the run, or 0
    bool timed_out;
    uint32_t pid;
    uint32_t left_running; // a process that outlives the run, and is no daemon; or 0
    bool counted_nothing;  // counters were asked for, kernels ran, and none came
} Outcome;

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
