// From the names after --metrics and --events to a profile's requests, and to what a back end
// reads.
#pragma once

#include "cli/commands/profile/options.h"
#include "runner/launch/launch.h"

// Sets the profile's requests, if any were asked for. Under the name nvprof an unknown name is a
// warning, as long as one is left. `live` also holds them against what the back end can count.
Fault requests_resolve(const Options *options, bool live, Profile *profile, Error *error);

// Asks the collector for the profile's requests.
void requests_send(const Options *options, const Profile *profile, Launch *launch);

// False if something was asked for, kernels ran, and none of it came.
bool requests_were_met(const Profile *profile);
