// The signals that come while a child runs. They are held, so that an interrupt ends the child and
// not the report on it, and are passed on.
#pragma once

#include <signal.h>
#include <stdint.h>

// Around the child's whole life. `before` is the mask to start it with.
void held_signals_begin(sigset_t *before);
void held_signals_end(const sigset_t *before);

// Waits up to that long, which is under a second, for a signal or for a child's end. A signal that
// asks for an end goes to all of the run's processes, and is returned; any other goes to `child`,
// unless that is 0, and gives 0.
int held_signals_pass_on(int64_t nanoseconds, pid_t child);
