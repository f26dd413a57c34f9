// Calls about a whole context: starting it, waiting for it, and resetting it.
#pragma once

#include "device/caller.h"
#include "device/objects/context.h"

// Starts the context if it has not started. Returns its sticky error.
Status context_start(Context *context);
// For a call that has waited for work: what it returns.
Status context_after_wait(DeviceCaller *caller, Context *context);
// Waits for all of its work.
Status context_synchronize(DeviceCaller *caller, Context *context);
// Frees its memory and modules, and clears its fault. Its streams, events and graphs stay.
void context_reset(DeviceCaller *caller, Context *context);

Status context_set_limit(DeviceCaller *caller, Context *context, enum cudaLimit limit,
                         size_t value);
