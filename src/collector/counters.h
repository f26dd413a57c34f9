// Decides which launches have their counters read, and which counters.
#pragma once

#include "machine/cupti.h"

// False if the launcher asked for none.
bool counters_start(void);
// For both callbacks of each call in KERNEL_LAUNCH_CALLS.
void counters_on_launch(CUpti_CallbackId id, const CUpti_CallbackData *call);
// Lets go of a context that is about to end; NULL means all.
void counters_release(CUcontext context);
