// The pools of stream-ordered allocation. A pool keeps accounts and settings, but caches no memory.
#pragma once

#include "device/objects/allocation.h"

typedef struct CUmemPoolHandle_st {
    Context *context;
    bool is_default, is_exportable, is_imported;
    int file;          // stands for it in other processes, if it has an `identity`
    uint64_t identity; // that file's inode, or 0
    int reuse[cudaMemPoolReuseAllowInternalDependencies + 1];
    uint64_t release_threshold, limit, used, most_used;
    uint64_t readers; // a bit for each device
} MemoryPool;

// A `limit` of 0 is none.
MemoryPool *pool_new(Context *context, size_t limit);
// It lasts as long as its allocations.
Status pool_destroy(MemoryPool *pool);

MemoryPool *pool_default(int device);
MemoryPool *pool_current(int device);
Status pool_make_current(int device, MemoryPool *pool);

// A context that may reach one pool of another device can reach all of that device's memory.
void pool_set_access(MemoryPool *pool, Context *reader, bool allowed);

// What its limit and its device leave for more allocations.
uint64_t pool_room(const MemoryPool *pool);
Status pool_allocate(DeviceCaller *caller, MemoryPool *pool, size_t bytes,
                     SoftAllocation **allocation);
