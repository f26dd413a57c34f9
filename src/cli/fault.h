// Why a command fails, and the exit status for that under each name.
#pragma once

#include "base/error.h"

// EXIT_FAILURE is for a failure, or a check that found something.
enum { EXIT_USAGE = 2 };

typedef enum {
    FAULT_NONE,
    FAULT_NO_APPLICATION,
    FAULT_UNSET_VARIABLE,
    FAULT_BAD_OPTION,
    FAULT_BAD_VALUE, // the same, but for nvprof's one message for all such, which the parser gives
    FAULT_MISSING_VALUE,
    FAULT_NOT_FOUND,
    FAULT_NOT_EXECUTABLE,
    FAULT_CANNOT_PROFILE,
    FAULT_CANNOT_WRITE,
    FAULT_CANNOT_IMPORT,
    FAULT_NO_DRIVER,
    FAULT_FINDINGS,
} Fault;

// Prints the error, and returns the exit status.
int fault_report(Fault fault, const Error *error);
