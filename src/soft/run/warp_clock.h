// The clocks that a kernel reads. Each warp's follows the modelled time of the runs that it has
// been through, from the launch's start; a barrier brings those of its warps to the latest.
#pragma once

#include "soft/run/state.h"

// At `op`, which reads one or the other.
uint64_t warp_read_cycles(Warp *warp, const Op *op);
uint64_t warp_read_ns(Warp *warp, const Op *op);
void warp_sleep(Warp *warp, uint32_t ns);
// `warps` has a bit for each.
void warps_meet_in_time(Block *block, uint32_t warps);
