// The program's live contexts, and the devices behind them.
#pragma once

#include "machine/cupti.h"

// Also records the context's device.
void contexts_add(CUcontext context);
void contexts_remove(CUcontext context);
unsigned contexts_count(void);

// Lets work that is still queued finish, for this long at most.
enum { CONTEXTS_WAIT_SECONDS = 3 };
void contexts_wait(void);
