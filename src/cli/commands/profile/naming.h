// --process-name, --context-name and --stream-name.
#pragma once

#include "cli/commands/profile/options.h"

void naming_apply(const Options *options, Profile *profile);
