// Turns the addresses of a profile's call sites into functions and source lines.
#pragma once

#include "profile/profile.h"

// launch_program calls it, while the program's files are still there.
void call_sites_resolve(Profile *profile);
