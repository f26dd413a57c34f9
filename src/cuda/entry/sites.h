// Where the program is: in native code, or at a line of a Python script.
#pragma once

#include "record/record.h"

typedef struct {
    enum { IN_NATIVE_CODE = 1, AT_SCRIPT_LINE, SOMEWHERE_IN_SCRIPT } kind; // 0 until it is found
    CallSite site;                                                         // in a script
} ProgramPlace;

ProgramPlace program_place_now(void);
// Has the CallSite records written for the place where this thread still is.
void program_place_record(const ProgramPlace *place, uint32_t correlation);
// Whether a package such as CuPy makes the call, and not the script. Such a package frees its own
// memory, and tests its own results.
bool program_place_is_in_framework(const ProgramPlace *place);
