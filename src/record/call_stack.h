// Call sites, as both back ends record them: a few stacks for each API function.
//
// A back end cannot tell the user's code from a CUDA runtime that is linked into the same file, so
// it writes a CallSite for every frame, innermost first. The launcher keeps the user's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether to take the stack of the `ordinal`th call, from 0, of one function: the first 32, and
// then 8 in each doubling. Those are irregularly spaced, so that the sites of a loop all get a
// turn.
bool call_stack_wanted(uint64_t ordinal);

// Enough for Thrust built without optimisation, whose calls are some 20 frames from the user's.
enum { CALL_STACK_MOST_FRAMES = 40 };

// The files of the frames that call_stack_record would write, as far as the first that lies in the
// same file as `end`. Returns how many.
int call_stack_modules(const void *end, const char *modules[CALL_STACK_MOST_FRAMES]);

// Writes this thread's stack, less the frames of the back end and of NVIDIA's driver, CUPTI and
// shared runtime. It takes microseconds, but for the first call, which loads the unwinder.
void call_stack_record(uint32_t correlation);
