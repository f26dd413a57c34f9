// --replay-mode application: the program runs once for each pass of counters.
#pragma once

#include "runner/launch/launch.h"

// `profile` holds the first run of `first`. Makes as many more as the collector asks for, and adds
// their counters to its samples.
void application_replay(const ProgramRun *first, Profile *profile);
