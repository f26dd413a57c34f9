// Whether two profiles got their times, and all else that depends on the card, in the same way.
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef struct {
    bool is_equal; // if not, a change in such a figure says nothing of the program
    // One has a GPU's counters, and the other the counts of captured launches. Their times compare.
    bool counts_differ;
    Error caveat; // a clause for the user, or empty. It may be there though the footing is equal
} Footing;

Footing footing_of(const Profile *before, const Profile *after);
