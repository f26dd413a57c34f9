// Chooses between the GPU and the software device.
#pragma once

#include "cli/commands/profile/options.h"

// Where --backend leads to the software device unasked, it says so, and why. False if the GPU is
// wanted and there is none.
bool backend_choose(const Options *options, Backend *backend, Error *error);
