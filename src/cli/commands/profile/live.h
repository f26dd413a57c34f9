// Profiles a program: from the options to the launch, and from its outcome to the exit status.
#pragma once

#include "cli/commands/profile/log.h"

int live_run(const Options *options, Log *log);
