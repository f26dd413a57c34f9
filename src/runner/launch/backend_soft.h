// Puts the software device under a program.
#pragma once

#include "runner/launch/launch.h"

// False, with the remedy, if the executable cannot run there. The message calls it `name`.
bool soft_backend_can_run(const char *path, const char *name, Error *error);

// Adds what the program's environment needs; launch_run calls it. False, with the remedy, if the
// program at `path` cannot run on the software device.
bool soft_backend_prepare(Launch *launch, const char *path, Error *error);
