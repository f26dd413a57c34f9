// The .ftz modifier.
#pragma once

#include <float.h>
#include <math.h>

#include "soft/code/lanes.h"

// A subnormal becomes a zero of its sign.
LANES_INLINE float flush_subnormal(float value) {
    return fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

// The hardware flushes a result that is below FLT_MIN with all its digits, even if it would round
// up to that as a subnormal. `doubled` is twice the result, computed so as to keep those digits.
LANES_INLINE float flush_product(float result, float doubled) {
    return fabsf(doubled) < 2 * FLT_MIN ? copysignf(0, result) : result;
}
