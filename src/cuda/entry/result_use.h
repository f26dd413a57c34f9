// Whether the code after a call uses the call's result.
#pragma once

#include <stdbool.h>

// `returns` are the return addresses of the call and then of its callers, since a wrapper may pass
// the result on. True unless every path provably drops it.
bool result_may_be_used(void *const *returns, int count);
