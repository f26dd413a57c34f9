// -i: reports on saved profiles.
#pragma once

#include "cli/commands/profile/log.h"

int saved_run(const Options *options, Log *log);
