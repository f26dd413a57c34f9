// --deep on a GPU: runs the program again for the counters and source lines of the kernels that
// matter, and adds them to the profile of the traced run.
#pragma once

#include "runner/launch/launch.h"

// `traced` is the run that filled `profile`. What cannot be collected becomes a notice.
void deep_collect(const ProgramRun *traced, Profile *profile);
