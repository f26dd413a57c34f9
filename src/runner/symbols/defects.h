// Places in the source the bugs that the software device saw.
#pragma once

#include "profile/profile.h"

// Gives defects the lines of the calls that they name, and merges those of one kind and place,
// or pair of places in either order. Places with no line are told apart by kernel and by call.
// launch_program calls it, after call_sites_resolve.
void defects_resolve(Profile *profile);
