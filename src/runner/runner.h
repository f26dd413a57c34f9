// Gets a profile from a program.
#pragma once

#include "runner/listener.h"
#include "runner/outcome.h"
#include "runner/request.h"

// Builds the program if need be, runs it as often as the request takes, and finishes `profile`.
// That is new, of the request's back end, and has its `requests`, `launches_per_kernel`,
// `schedule` and `totals_only` set. False only if the program could not be started.
bool runner_profile(const RunRequest *request, const RunListener *listener, Profile *profile,
                    Outcome *outcome, Error *error);
