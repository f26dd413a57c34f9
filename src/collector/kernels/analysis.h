// What the collector does at a launch beyond tracing it: counting, sampling and capturing.
#pragma once

#include "binary/elf.h"
#include "machine/cupti.h"

// Before the program's first call, with the watchers started. Returns whether it reads counters.
bool analysis_start(void);
// After the watchers whose times a launch's analysis is not to be in.
void analysis_watch_launches(void);
void analysis_on_module(const Elf *cubin);
// Once the call that created it is over.
void analysis_add_context(CUcontext context);
// Writes the launches whose counters are not read yet, unless one is under way. For any thread.
void analysis_flush(void);
// Lets go of a context that is about to end; NULL means all.
void analysis_release(CUcontext context);
