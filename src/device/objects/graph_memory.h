// The memory that graphs allocate and free. It has its address from when its node is made, but
// takes room on the device only from a launch that allocates it until it is freed.
//
// Calls are judged by a state that changes as they are made; the bytes follow in the stream's
// order.
#pragma once

#include "device/objects/allocation.h"

typedef struct {
    uint64_t address, bytes;
    int device; // or cudaCpuDeviceId
} MemoryRange;

// Counted by reference: each piece of work has one, and being allocated is another.
typedef struct GraphMemory {
    SoftAllocation *allocation; // NULL once its device has been reset
    MemoryRange range;
    unsigned references;
    uint64_t owner, freed_in; // the ids of the graph that allocates it, and of one that frees it
    int lives;                // how often streams have allocated it, less how often they freed it
} GraphMemory;

// These two give the caller a reference.
Status graph_memory_new(DeviceCaller *caller, Context *context, size_t bytes, GraphMemory **memory);
Status graph_memory_at(const void *pointer, GraphMemory **memory);
GraphMemory *graph_memory_keep(GraphMemory *memory);
void graph_memory_release(GraphMemory *memory);

// The state changes, as a launch or a call that frees it is made.
void graph_memory_allocate(DeviceCaller *caller, GraphMemory *memory);
void graph_memory_free(DeviceCaller *caller, GraphMemory *memory, AllocationTiming timing);
bool graph_memory_is_allocated(const GraphMemory *memory);
// The bytes follow: a stream has reached one of those.
void graph_memory_reach(GraphMemory *memory, bool allocates);

// What graphs free is free for all at once, so none is reserved that is not used.
typedef struct {
    uint64_t used, most_used, most_reserved;
} GraphMemoryAccount;

GraphMemoryAccount *graph_memory_account(int device);
