// The start of recording, and of the devices, in a process.
#pragma once

#include "device/status.h"

// Takes the lock, even if it fails, and starts the devices the first time. It fails in a child
// forked after that, as CUDA does.
Status process_enter(void);
// Takes the lock and opens the spool, but starts no device.
void process_enter_to_record(void);

void process_leave(void);

// Needs no lock. False until the first call.
bool process_is_checking(void);
bool process_records_calls(bool of_driver);
// For cudaProfilerStart and cudaProfilerStop. `check` cannot be stopped.
void process_set_recording(bool on);
