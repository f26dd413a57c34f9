// The program's memory, of every kind: who made each allocation, and what it counts against.
#pragma once

#include "device/objects/context.h"
#include "soft/memory.h"

// The `owner` of each SoftAllocation that the program asked for.
typedef struct {
    const char *call;
    uint32_t made_by, freed_by; // correlations
    unsigned host_flags;
    struct CUmemPoolHandle_st *pool;
    struct GraphMemory *graph_memory; // if a graph's node made it
    bool imported;                    // from another process
    bool releasing;                   // the program has freed it, and its stream has yet to
    bool is_shared;                   // see allocation_share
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

// Explains why a pointer that the call wants to free is not one that it can. Returns
// cudaErrorInvalidValue.
cudaError_t allocation_refuse_free(const void *pointer);

// Whether the device has that many bytes free. If not, the failure is explained.
bool allocation_fits(const Context *context, uint64_t bytes);
// NULL, with the failure explained, if the device or the host has no room.
SoftAllocation *allocation_new(MemoryKind kind, Context *context, size_t bytes);
// The program's own memory, pinned. NULL if some of it already is.
SoftAllocation *allocation_register(void *host, size_t bytes);
// For a graph: an allocation that starts out released, and counts against nothing.
SoftAllocation *allocation_reserve(Context *context, size_t bytes);
// The current call gives the program such an allocation, anew.
void allocation_reclaim(SoftAllocation *allocation);
// The current call gives it up. allocation_free follows, now or in a stream's order.
void allocation_release(SoftAllocation *allocation);
void allocation_free(SoftAllocation *allocation);
// Releases and frees it, once its device is idle.
cudaError_t allocation_free_blocking(SoftAllocation *allocation);
void allocations_free_all(int device);

// Puts the pages of a file in place of the allocation's own. It
// closes the file when it is freed.
bool allocation_share(SoftAllocation *allocation, int file);

typedef struct {
    char text[256];
} AllocationName;

// "the 400-byte allocation made by cudaMalloc".
AllocationName allocation_name(const SoftAllocation *allocation);
// The same, with marks for the sites of the calls that made and freed it (see DEFECT_CALL_MARK).
void allocation_describe(const SoftAllocation *allocation, char *text, size_t size);
