// Bugs of the program that the device sees, as Defect records.
#pragma once

#include "device/objects/context.h"
#include "soft/check.h"

enum { DEFECT_TEXT_BYTES = 1024 };

// The program may well crash next, so this writes through at once. Needs no lock.
void defect_write(Defect defect, const char *kind, const char *text);

// The fault that has ended a kernel.
void defect_in_kernel(const char *kind, const char *kernel, SoftPlace place, uint32_t launch,
                      const char *format, ...) PRINTF_LIKE(5);

// The record for it, which is not yet written.
Defect defect_of_checker(const char *kernel, const SoftDefect *defect);

// A copy or a memset, queued by the call `correlation`, has met freed memory at that address.
void defect_freed_transfer(uint64_t address, uint32_t correlation);

// Whether host code that faults at the address has followed a device's pointer, or used memory that
// has been freed. If so, the second reports it. Neither needs the lock.
bool defect_is_host_fault(uint64_t address);
void defect_host_fault(uint64_t address, bool is_write, uint32_t thread, uint32_t correlation);

typedef struct {
    char text[32];
} ThreadName;

// "the main thread", or "thread 1234".
ThreadName defect_thread_name(uint32_t id);

// For the reset of a context or, with NULL, the end of the process.
void defects_report_leaks(const Context *context);
