// Where the device's times are estimated, the host's own are still those of a real machine. How
// long it took to set up, or to check a result, would make findings come and go with its speed.
#pragma once

#include "findings/replay/model.h"

// Keeps only the program's own time that recurs between the same two calls, and is long enough to
// be more than jitter.
void host_noise_remove(Model *model);
