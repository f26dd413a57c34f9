// A bound on the data that kernels can have used, for where nothing counts it.
#pragma once

#include "profile/profile.h"

// The bytes of all that a process allocated, or with `on_host` of what can lie in the host's
// memory. Unknown if the profile shows none, or lacks some.
double allocated_bytes(const Profile *profile, uint32_t pid, bool on_host);
