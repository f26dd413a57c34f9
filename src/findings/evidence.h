// Whether a profile is enough to say that a program is fine. Where it is not, `why` is a clause
// that gives the cause.
#pragma once

#include "profile/profile.h"

// Something was recorded, and nothing was refused, cut short or lost.
bool evidence_is_whole(const Profile *profile, Error *why);

// No fault ended a kernel, and with it the work that was to follow.
bool evidence_has_no_fault(const Profile *profile, Error *why);

// Both, and it showed no bug, and every kernel that the program launched ran to its end.
bool evidence_covers_kernels(const Profile *profile, Error *why);

// What a profile shows, each level taking in those before it.
typedef enum { SHOWS_NOTHING, SHOWS_CALLS, SHOWS_TRANSFERS, SHOWS_KERNELS } Shown;
Shown evidence_shown(const Profile *profile);
