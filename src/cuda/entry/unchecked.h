// For `check`: calls that failed, and whose error the program never looked at.
#pragma once

#include "device/status.h"

// False if the program provably drops the result of the current call.
bool unchecked_result_is_used(void);
// The current call is failing. That is a defect unless the program looks at its result, or
// unchecked_note_seen follows.
void unchecked_note_failure(Status status);
// The program has asked for this thread's last error.
void unchecked_note_seen(cudaError_t code);
// For the end of the process.
void unchecked_report(void);
