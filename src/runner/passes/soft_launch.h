// Runs one captured launch on the software device, in a process of its own.
#pragma once

#include "runner/launch/launch.h"
#include "runner/passes/capture_store.h"

// Fills `result`, which is new, with one sample and its lines. `duration` is the launch's on the
// GPU, or unknown: a long one has only a sample of its blocks run. If it is false, `why` is a
// clause.
bool soft_launch_run(const ProgramRun *traced, const Profile *profile, const CaptureStore *store,
                     const StoredCapture *capture, Time duration, Profile *result, Outcome *outcome,
                     Error *why);
