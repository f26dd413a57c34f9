// The one way to say that a number is not known. It is macros only, so any folder may include it.
//
// A number that may be unknown is a floating one, or a signed integer that is otherwise never
// negative. Unknown is NaN in the first, which spreads through arithmetic, and -1 in the second,
// which does not, and which sorts first. Any other type does not compile.
#pragma once

#include <math.h>

// clang-format off

// A constant expression: UNKNOWN(Time), UNKNOWN(double).
#define UNKNOWN(type) \
    ((type)_Generic((type)0, float: NAN, double: NAN, int: -1, long: -1, long long: -1))

#define is_known(number)                                                                   \
    _Generic((number), float: !isnan((double)(number)), double: !isnan((double)(number)), \
             int: (number) >= 0, long: (number) >= 0, long long: (number) >= 0)

// clang-format on

// The rest evaluate `number` twice.
#define known_or(number, otherwise) (is_known(number) ? (number) : (otherwise))

// A cast would make -1.0 of an unknown integer.
#define as_double(number) (is_known(number) ? (double)(number) : UNKNOWN(double))

// A file has no room for -1 in an unsigned field. There 0 is "none", and only for what cannot be 0:
// a line, a dimension of a grid, a property of a device. This makes a number of such a field.
#define unknown_if_0(field) ((field) ? (long long)(field) : UNKNOWN(long long))
