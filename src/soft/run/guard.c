// The handlers of guards.
#include "soft/run/guard.h"

#include <string.h>

#include "soft/run/state.h"

// Runs the op that follows, for the lanes whose predicate allows it.
static inline void run_guarded(Warp *warp, const Op *op, Mask on) {
    if (!on) return;
    uint64_t *tally = warp->state->worker->tallies[op->site];
    tally[TALLY_WARPS]++;
    tally[TALLY_LANES] += lane_count(on);
    Handler *handler;
    memcpy(&handler, &op->detail, sizeof handler);
    handler(warp, op + 1, on);
}

void run_guard_if(Warp *warp, const Op *op, Mask mask) {
    run_guarded(warp, op, mask & op_predicate(warp, op, 0));
}

void run_guard_unless(Warp *warp, const Op *op, Mask mask) {
    run_guarded(warp, op, mask & ~op_predicate(warp, op, 0));
}

void run_nothing(Warp *warp, const Op *op, Mask mask) { (void)warp, (void)op, (void)mask; }
