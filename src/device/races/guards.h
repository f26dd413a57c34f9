// Closes the pages of pinned and managed memory to the host while work that may use them is not
// retired, so that the host's accesses fault.
//
// The devices reach memory that CUDA allocated through a second mapping. Registered memory has
// none: it is lent, and so open, while work runs on it.
#pragma once

#include "device/races/activity.h"

typedef struct Guard {
    SoftAllocation *allocation; // NULL once it is freed
    uint64_t serial;
    ByteRun pages;
    // The rest is guards.c's.
    ByteRun closed; // nothing outside this is
    unsigned users, loans, holes;
    uint64_t last_hole_end;
    bool is_variable, is_listed;
} Guard;

// For new pinned, registered or managed memory. Only whole pages of registered memory are guarded,
// unless it `owns_its_pages`.
void guard_add(SoftAllocation *allocation, bool owns_its_pages);
// Kernels may reach it with no pointer among their arguments. These two take any allocation, or
// NULL.
void guard_expect_any_kernel(const SoftAllocation *allocation);
// Its pages stay open from now on. Due before it is freed.
void guard_remove(const SoftAllocation *allocation);
// For the child of a fork, which has no device.
void guards_remove_all(void);

// NULL if it has none. Takes NULL.
Guard *guard_of(const SoftAllocation *allocation);
// Whether any allocation has had one. Needs no lock.
bool guards_exist(void);

// The work may use these bytes of the allocation, or a kernel anything that any kernel may reach.
void guard_close_for(Activity *work, const SoftAllocation *allocation, ByteRun bytes);
void guards_close_for_any_kernel(Activity *kernel);
bool guard_is_closed_for(const Activity *work, const SoftAllocation *allocation);
// The work is retired.
void guards_open_after(Activity *work);

// Whether it has users, and is not lent.
bool guard_is_on_watch(const Guard *guard);
// Until more work is queued. False if it had to open all of its pages, to save on mappings.
bool guard_open_pages(Guard *guard, ByteRun pages, bool for_writing);
// For one instruction, after which the second is due.
bool guard_open_briefly(uint64_t page);
void guard_close_again(Guard *guard, uint64_t page);
// Undoes guard_open_pages, for every guard.
void guards_close_holes(void);
// For a thread that cannot take the lock: opens the page until more work is queued.
bool guard_force_page(uint64_t page);

// All its pages are open from the first until the second.
void guard_lend(Guard *guard);
void guard_take_back(Guard *guard);
