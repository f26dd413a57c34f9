// Moves what a later run counted into the profile of the traced one. That run had other process
// ids, so its records go to the process that ran their kernel.
#pragma once

#include "profile/profile.h"

// With its counters. If `as` is not NULL, it is the launch in the traced run that the sample is of.
// Returns the copy.
Sample carry_sample(Profile *to, const Profile *from, const Sample *sample, const Sample *as);
// The worst accesses on lines, and their counts: all, or `only` those of one name.
void carry_lines(Profile *to, const Profile *from, const char *only);
// Those that the profile lacks.
void carry_notices(Profile *to, const Profile *from);
