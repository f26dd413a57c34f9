// --process-name, --context-name and --stream-name, and the name of a program built from source.
#pragma once

#include "cli/commands/profile/options.h"

// `program` is what was run: the first word of the options' program, or what was built from it.
void naming_apply(const Options *options, const char *program, Profile *profile);
