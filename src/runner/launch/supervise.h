// Stays with a running program: reads its records as they come, passes signals on, keeps its time
// limit, and waits for its end.
#pragma once

#include "runner/launch/launch.h"
#include "runner/launch/long_launches.h"

// The signals must be held (see held_signals.h). A run that is stopped leaves no process behind,
// and its profile is partial.
Outcome supervise_program(const ProgramRun *run, pid_t pid, const char *spool_folder,
                          LongLaunches *launches, Profile *profile);
