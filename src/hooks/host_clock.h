// The host's side of the software device's clock: docs/clock.md has the rules.
//
// Each thread has a time of its own, in nanoseconds. A CUDA call moves it on by what the model
// says, and the program's own code by what that really takes, unless it is over too soon to tell
// from noise. Nothing here locks or allocates.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// These go round each CUDA call. `site` tells one call in the program from another.
int64_t host_clock_enter(const void *site);
void host_clock_leave(int64_t now, bool simulating);

// The program's code from the first to the second counts, however short, if it has no CUDA call.
void host_clock_begin_timing(void);
void host_clock_end_timing(void);

// From a call with true to one with false, which may nest, the work of the process's threads keeps
// no device waiting. Its timers show only what follows a reading, up to the next call.
void host_clock_set_apart(bool apart);

// For the program's code that the device runs: this thread goes on from a time, and gives its time.
void host_clock_resume_at(int64_t now);
int64_t host_clock_catch_up(const void *site);

// The program can see, with no call, that the device has come to this time.
void host_clock_expose(int64_t time);
// These go round a sleep, or a wait that timed out. The second takes what the first gave.
int64_t host_clock_before_sleep(void);
void host_clock_after_sleep(int64_t began);
void host_clock_after_fork(void);

// From now on the program's timers read this clock. Call it inside a call, whose time it returns.
int64_t host_clock_show(void);
// How far the time of day that this thread sees is ahead of the real one.
int64_t host_clock_lead(void);
