// Finds which pages of managed memory the host and the devices touch, and moves them accordingly.
// A launch or a wait costs in step with the allocations used since the last, not with all there
// are.
#pragma once

#include "device/objects/work.h"

// For new managed memory, or a __managed__ variable.
void paging_follow(SoftAllocation *allocation, const DeviceCaller *caller);

bool paging_follows_any(void);
// The devices are idle and the host goes on, after this call.
void paging_host_goes_on(const DeviceCaller *caller);
// The host is queueing a kernel.
void paging_host_launches(void);
// For the end of the process. Returns when the last of the host's faults has been served.
Time paging_note_all_host_touches(void);

// A copy or a fill is about to use the memory. These two take any allocation, or NULL.
void paging_before_transfer(const SoftAllocation *allocation);
// Any kernel may read the memory from now on without saying so, as through a texture.
void paging_expect_silent_reads(const SoftAllocation *allocation);

void paging_before_kernel(void);
// These two say in the origin's `moved` which pages the work has used.
void paging_after_kernel(const WorkOrigin *origin, const SoftResult *result, bool others_run);
void paging_use_range(const MemoryRange *range, const WorkOrigin *origin);
// Moves those to the place. Work runs in any order, so this is left until it is timed.
void paging_move_used(const WorkOrigin *origin, int place, MigrationCause cause);
