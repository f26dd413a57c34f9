// What is done when the host touches guarded pages: the access is judged, and then either let
// through alone, or its page is opened. None of this may be called without the lock, but the first.
#pragma once

#include "device/races/guards.h"

// The pinned or managed allocation whose guard may hold the address, or NULL.
SoftAllocation *host_watch_allocation_at(uint64_t address);

typedef struct {
    ByteRun bytes;
    unsigned use;    // USE_WRITES and USE_STRONG
    bool is_scan;    // it looks for the end of a string, and reads on beyond that
    bool is_in_spin; // its loop does nothing but read again
    bool is_bulk;    // one instruction takes many steps
    bool is_main_thread;
    Activity *function; // the host function that is running on the thread, or NULL
} HostAccess;

typedef enum {
    HOST_FAULT_IS_FOREIGN,
    HOST_FAULT_IS_OVER,
    HOST_FAULT_NEEDS_STEP, // the page is open: run one instruction, and call host_watch_stepped
} HostFaultOutcome;

// It may give up the lock, to let kernels show which bytes they use.
HostFaultOutcome host_watch_fault(uint64_t address, HostAccess access);
void host_watch_stepped(uint64_t address);

// These go round a system call on a buffer in the allocation, which would fail on closed pages. The
// second takes what the first gave, unless that was NULL, and the bytes that the call did move.
Guard *host_watch_lend(const SoftAllocation *allocation);
void host_watch_take_back(Guard *guard, HostAccess access);
