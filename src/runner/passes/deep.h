// --deep on a GPU: runs the program again for the counters and source lines of the kernels that
// matter, and adds them to the profile of the traced run.
#pragma once

#include "findings/findings.h"
#include "runner/launch/launch.h"

// `traced` is the launch that filled `profile`. If a gate has `named` rules, every kernel matters.
// What cannot be collected becomes a notice.
void deep_collect(const Launch *traced, RuleSet named, Profile *profile);
