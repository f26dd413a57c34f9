// Bugs of the program, as Defect records: those of kernels, and those that only the runtime sees.
#pragma once

#include "cuda/entry/call.h"
#include "soft/soft.h"

void defect_in_kernel(const char *kind, const char *kernel, SoftPlace place, int64_t count,
                      const char *format, ...) PRINTF_LIKE(5);
// Host code on this thread has just faulted. That is reported if the address is a device's, or in
// memory that the runtime has freed. Needs no lock.
void defect_host_fault(uint64_t address, bool is_write);
// A copy or a memset, queued by the call `correlation`, has met freed memory at that address.
void defect_freed_transfer(uint64_t address, uint32_t correlation);

// The current call is failing. That is a defect unless the program looks at its result, or
// defects_note_seen follows.
void defects_note_failure(cudaError_t error);
// The program has asked for this thread's last error.
void defects_note_seen(cudaError_t error);

// For the end of the process.
void defects_report_failures(void);
// For that, with ALL_DEVICES, and for a device's reset.
void defects_report_leaks(int device);
