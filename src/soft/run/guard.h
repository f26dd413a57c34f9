// An instruction under a predicate is two ops. The first, its guard, has the predicate as operand
// 0, the instruction's handler in `detail` and a tally in `site`; the second has run_nothing.
#pragma once

#include "soft/code/op.h"

Handler run_guard_if, run_guard_unless, run_nothing;

static inline bool op_is_guard(const Op *op) {
    return op->run == run_guard_if || op->run == run_guard_unless;
}
