// The words of a report of a race between streams, or with the host.
#pragma once

#include "device/races/history.h"
#include "device/races/talks.h"

// Each pair of lines is reported once, whichever way round.
bool race_is_reported(RaceSide earlier, RaceSide later);
// `address` is a byte that both touch.
void race_report(RaceSide earlier, RaceSide later, const RaceRegion *region, uint64_t address);
