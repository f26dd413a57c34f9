// From a request to what the back end reads in the program's environment.
#pragma once

#include "runner/request.h"

// `profile` gives the counters to read, and on how many launches. The caller frees the result.
Environment settings_of_request(const RunRequest *request, const Profile *profile);
// Has a Python program load python/hooks.
void settings_offer_python_hooks(Environment *environment);
