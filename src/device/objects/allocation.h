// The program's memory, of every kind: who made each allocation, and what it counts against.
#pragma once

#include "device/caller.h"
#include "device/objects/context.h"
#include "soft/memory.h"

// The `owner` of each SoftAllocation that the program asked for.
typedef struct {
    Context *context;
    const char *call;           // NULL for a mirror
    uint32_t made_by, freed_by; // correlations
    unsigned host_flags;
    struct CUmemPoolHandle_st *pool;
    struct GraphMemory *graph_memory; // if a graph's node made it
    // For whatever else keeps track of it: its pool, its graph, or the paging of managed memory.
    void (*before_free)(SoftAllocation *allocation);
    bool charged;       // against its device's memory
    bool is_mapped;     // pinned memory that the program means kernels to use
    bool is_frameworks; // a package such as CuPy keeps it, for its pool or until a collection
    bool imported;      // from another process
    bool releasing;     // the program has freed it, and its stream has yet to
    bool is_shared;     // see allocation_share
    bool syncs_copies;  // CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, which is only kept
    // A piece or a run of calls/virtual_memory.h. It outlives its context, and cudaFree refuses it.
    bool is_virtual;
    int shared_file;
} Provenance;

// NULL for variables and the kernels' heap.
static inline Provenance *provenance_of(const SoftAllocation *allocation) {
    return allocation ? allocation->owner : NULL;
}

static inline struct GraphMemory *graph_memory_of(const SoftAllocation *allocation) {
    return provenance_of(allocation) ? provenance_of(allocation)->graph_memory : NULL;
}

// The allocation that the program got at exactly this address and has not freed, or NULL.
SoftAllocation *allocation_at(const void *pointer);

// Why a pointer that a call wants to free is not one that it can.
Status allocation_refuse_free(const void *pointer);

// On the card.
uint64_t device_free_bytes(int device);
// What the program is told is free: no more than the host can back (see host_room.h).
uint64_t device_offered_bytes(int device);
// On the card and on the host.
Status device_check_room(int device, uint64_t bytes);

// When a call takes effect.
typedef enum { AT_ONCE, IN_STREAM_ORDER } AllocationTiming;

Status allocation_new(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                      AllocationTiming timing, SoftAllocation **allocation);
// For calls/mirrors.h: device memory that no call made, and of which there is no record.
Status allocation_new_mirror(Context *context, size_t bytes, SoftAllocation **allocation);
// The program's own memory, pinned.
Status allocation_register(DeviceCaller *caller, Context *context, void *host, size_t bytes);
// See soft_place. It counts against nothing, and has no records.
bool allocation_place(Context *context, MemoryKind kind, uint64_t address, void *host,
                      uint64_t bytes);
// See soft_open_part. It counts against nothing, and has no records.
SoftAllocation *allocation_open_part(DeviceCaller *caller, Context *context,
                                     const SoftAllocation *reservation, uint64_t address,
                                     uint64_t bytes);
// For a graph: an allocation that starts out released, and counts against nothing.
Status allocation_reserve(DeviceCaller *caller, Context *context, size_t bytes,
                          SoftAllocation **allocation);
// The call gives the program such an allocation, anew.
void allocation_reclaim(DeviceCaller *caller, SoftAllocation *allocation);
// The call gives it up. allocation_free follows, now or in a stream's order.
void allocation_release(DeviceCaller *caller, SoftAllocation *allocation, AllocationTiming timing);
// Whether it counts against its device's memory from now on.
void allocation_set_charged(SoftAllocation *allocation, bool charged);
void allocation_free(SoftAllocation *allocation);
void allocations_free_all(const Context *context);

// Puts the pages of a file in place of the allocation's own, and closes the file when it is freed.
Status allocation_share(SoftAllocation *allocation, int file);

typedef struct {
    char text[256];
} AllocationName;

// "the 400-byte allocation made by cudaMalloc".
AllocationName allocation_name(const SoftAllocation *allocation);

// The same, with marks for the sites of the calls that made and freed it (see DEFECT_CALL_MARK).
void allocation_describe(const SoftAllocation *allocation, char *text, size_t size);
