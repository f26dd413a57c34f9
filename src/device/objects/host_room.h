// What the host's memory means for the program: what it is told is free, and what it is refused.
//
// An allocation is granted if the host can back all of it. But device memory that is larger than
// all the host has can only be meant to stay mostly untouched, so that is granted on credit (see
// overdraft.h), unless the program has asked what is free and so may be trying sizes.
#pragma once

#include "device/status.h"
#include "soft/memory.h"

static inline bool memory_is_on_device(MemoryKind kind) {
    return kind == MEMORY_DEVICE || kind == MEMORY_ARRAY;
}

// For cudaMemGetInfo: what the program can fill on a device that has `used` bytes allocated, with
// as much again in host memory, and the same on every other device.
uint64_t host_room_offer(uint64_t used);

Status host_room_check(MemoryKind kind, uint64_t bytes);

// The program may touch the allocation from now on; or it has given it up.
void host_room_take(SoftAllocation *allocation);
void host_room_give_back(SoftAllocation *allocation);
