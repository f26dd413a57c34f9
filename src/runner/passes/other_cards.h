// --gpu with a list: runs the program again as each further card, for its kernels' times.
#pragma once

#include "runner/launch/launch.h"

// `profile` and `first` are of the run on the request's first card. Adds a ModelledCard for each of
// the others, with its times or the reason why it has none.
void other_cards_collect(const RunRequest *request, const RunListener *listener,
                         const Outcome *first, Profile *profile);
