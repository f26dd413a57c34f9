// The reasons that PC sampling gives for a warp's not issuing, in plain words.
#pragma once

#include <stddef.h>

typedef struct {
    const char *counter; // a LineCount's name
    const char *cause;   // to follow "warps wait for"; NULL for the warp that does issue
    const char *advice;  // a sentence, or NULL
} StallReason;

enum { STALL_REASONS = 20 };
extern const StallReason stall_reasons[STALL_REASONS];

// Its place in the table; STALL_REASONS if it is no count of samples. A reason that a newer chip
// adds goes with the last, "other things".
size_t stall_reason_named(const char *counter);
