// Puts advice that names the runtime API into the terms of the driver API.
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

// Whether the program called the driver API, and never the runtime.
bool driver_terms_suit(const Profile *profile);
// Gives `text` itself where nothing changes.
const char *driver_terms_apply(Arena *arena, const char *text);
