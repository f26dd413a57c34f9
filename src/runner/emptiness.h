// "No kernels were profiled", with its cause and remedy.
#pragma once

#include "runner/request.h"

// Adds a notice, unless kernels ran, the program is known to have launched none, or
// the cause has been told already.
void emptiness_explain(const RunRequest *request, Profile *profile);
