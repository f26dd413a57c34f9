// Gives a GPU's profile the counts of captured launches, from the software device. A kernel that
// cannot be run there is named in a notice.
#pragma once

#include "runner/launch/launch.h"
#include "runner/passes/capture_store.h"
#include "runner/passes/choice.h"

typedef enum {
    CAPTURED_FOR_COUNTERS,    // of the traced run, in place of the hardware's; with their lines
    CAPTURED_FOR_RERUN,       // the same, of a later run
    CAPTURED_BESIDE_HARDWARE, // of a later run, for lines and for what no hardware counts
} CaptureUse;

// Of the chosen launches, a vector; or with `all`, of each capture. The store has been read.
void captured_collect(const ProgramRun *traced, const CaptureStore *store, CaptureUse use,
                      const ChosenLaunch *chosen, bool all, Profile *profile);
