// "No kernels were profiled", with its cause and remedy.
#pragma once

#include "cli/commands/profile/options.h"

// Adds a notice and prints it, unless kernels ran, the program is known to have launched none, or
// the cause has been told already.
void emptiness_explain(const Options *options, Profile *profile);
