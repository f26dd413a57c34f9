// How an observer feeds a TouchLog.
#pragma once

#include "soft/code/observer.h"
#include "soft/touch.h"

// For the use of one thread at a time. It lives as long as the log, and is NULL if that is.
typedef struct TouchCore TouchCore;
TouchCore *touches_new_core(TouchLog *log);

// The `valid` lanes of an access to global or constant memory lie in allocations, and are aligned.
// It does nothing if `core` is NULL.
void touches_note(TouchCore *core, const Op *op, const ObservedAccess *access, Mask valid);
