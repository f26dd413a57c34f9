// From the names after --metrics and --events to a profile's requests.
#pragma once

#include "cli/commands/profile/options.h"

// Sets the requests of a saved profile, if any were asked for. Under the name nvprof an unknown
// name is a warning, as long as one is left.
Fault requests_resolve_saved(const Options *options, Profile *profile, Error *error);

// The same before a run, which also holds them against what can be counted. Those that were given
// by name, and not through "all", are appended to a vector.
Fault requests_resolve_live(const Options *options, Profile *profile, Text **named, Error *error);
