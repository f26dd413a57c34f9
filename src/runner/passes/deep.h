// What follows the traced run on a GPU: counters, stalls and source lines for --deep, and the
// stand-in for counters that cannot be read.
#pragma once

#include "runner/launch/launch.h"
#include "runner/passes/capture_store.h"

// `traced` is the run that filled `profile`. What cannot be collected becomes a notice.
void deep_collect(const ProgramRun *traced, CaptureStore *store, bool may_run_again,
                  Profile *profile);
