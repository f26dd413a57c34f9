// Places in the source the bugs that the software device saw.
#pragma once

#include "profile/profile.h"

// Gives defects the lines of the calls that they name, and merges those of one kind and place.
// launch_program calls it, after call_sites_resolve.
void defects_resolve(Profile *profile);
