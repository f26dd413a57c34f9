// How the scheduler and the calls feed the search for races between streams, and with the host.
// docs/stream-checks.md has the rules. Only `check` adds work. The rest takes NULL for an activity
// or a clock, and then does nothing.
#pragma once

#include "device/objects/work.h"
#include "device/races/activity.h"

// For work that is being queued, once `*clock` has all that it follows. See activity_of_work. NULL
// if it neither touches memory nor runs the program's code.
Activity *races_add_work(const DeviceCaller *caller, const DeviceWork *work, StreamLabel stream,
                         bool is_node, OrderClock **clock, uint32_t *chain);
// These go round its running. The first may give up the lock.
void races_before_work(Activity *activity);
void races_after_work(Activity *activity);

// For a kernel that is about to run. The second is due whether or not it does.
TouchLog *races_begin_touches(Activity *kernel, const SoftKernel *code);
void races_take_touches(Activity *kernel, const MemoryTouch *touches);
// For work that finds its touches itself: it is about to use the allocation.
void races_before_use(Activity *kernel, const SoftAllocation *allocation);
// A vector, for touches_free: those of a copy or a fill, and none of other work.
MemoryTouch *races_touches_of_transfer(const DeviceWork *work, SoftPlace place);

// The host is about to wait for the work in a clock, or for all.
void races_expect_wait(const OrderClock *clock);
void races_expect_wait_for_all(void);
// It now knows that the work is over.
void races_after_wait(OrderClock *clock);
// A race may be why the program has crashed. Gives up the lock for a while, so that the kernels
// that were queued can show their touches.
void races_before_crash(void);

// For new pinned, registered or managed memory; and for any allocation that is about to be freed.
void races_watch_memory(SoftAllocation *allocation);
void races_forget_memory(const SoftAllocation *allocation);
