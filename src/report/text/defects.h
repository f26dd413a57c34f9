// The bugs that the software device saw, as text.
#pragma once

#include <stdio.h>

#include "profile/profile.h"

// A numbered paragraph for each, and then the notes; nothing if there are none. `width` is as for
// findings_print.
void defects_print(const Profile *profile, FILE *stream, int width);
