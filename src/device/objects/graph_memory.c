// The memory that graphs allocate and free, and each device's account of it.
#include "device/objects/graph_memory.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "device/objects/fresh_memory.h"
#include "device/platform.h"
#include "soft/check.h"

GraphMemoryAccount *graph_memory_account(int device) {
    static GraphMemoryAccount accounts[MAX_DEVICES];
    return &accounts[device];
}

// Kernels can still reach the addresses, as they can on a GPU; only `check` minds.
static void set_bytes_live(const GraphMemory *memory, bool live) {
    SoftAllocation *allocation = memory->allocation;
    if (!live) madvise(allocation->host, allocation->bytes, MADV_DONTNEED);
    if (platform.checking) check_set_freed(allocation, !live);
}

GraphMemory *graph_memory_keep(GraphMemory *memory) {
    memory->references++;
    return memory;
}

void graph_memory_release(GraphMemory *memory) {
    if (--memory->references) return;
    if (memory->allocation) allocation_free(memory->allocation);
    free(memory);
}

bool graph_memory_is_allocated(const GraphMemory *memory) {
    return memory->allocation && !provenance_of(memory->allocation)->releasing;
}

// Its allocation is being freed for good, as at a reset.
static void lose_graph_memory(SoftAllocation *allocation) {
    GraphMemory *memory = graph_memory_of(allocation);
    bool allocated = graph_memory_is_allocated(memory);
    if (platform.checking) check_set_freed(allocation, false);
    memory->allocation = NULL;
    if (!allocated) return;
    graph_memory_account(memory->range.device)->used -= memory->range.bytes;
    graph_memory_release(memory);
}

Status graph_memory_new(DeviceCaller *caller, Context *context, size_t bytes,
                        GraphMemory **memory) {
    if (!bytes) return INVALID(NULL, "the size is 0");
    SoftAllocation *allocation;
    TRY(allocation_reserve(caller, context, bytes, &allocation));
    provenance_of(allocation)->before_free = lose_graph_memory;
    provenance_of(allocation)->graph_memory = *memory = xmalloc(sizeof **memory);
    **memory = (GraphMemory){.allocation = allocation,
                             .range = {allocation->address, bytes, context->device},
                             .references = 1};
    set_bytes_live(*memory, false);
    return STATUS_OK;
}

Status graph_memory_at(const void *pointer, GraphMemory **memory) {
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    if (!graph_memory_of(allocation) || allocation->address != address_of(pointer))
        return INVALID("free it outside the graph.",
                       "a graph can free only what a graph has allocated");
    *memory = graph_memory_keep(graph_memory_of(allocation));
    return STATUS_OK;
}

void graph_memory_allocate(DeviceCaller *caller, GraphMemory *memory) {
    GraphMemoryAccount *account = graph_memory_account(memory->range.device);
    allocation_reclaim(caller, graph_memory_keep(memory)->allocation);
    allocation_set_charged(memory->allocation, true);
    account->used += memory->range.bytes;
    if (account->used > account->most_used) account->most_used = account->used;
    if (account->used > account->most_reserved) account->most_reserved = account->used;
}

void graph_memory_free(DeviceCaller *caller, GraphMemory *memory, AllocationTiming timing) {
    allocation_release(caller, memory->allocation, timing);
    allocation_set_charged(memory->allocation, false);
    graph_memory_account(memory->range.device)->used -= memory->range.bytes;
    graph_memory_release(memory);
}

void graph_memory_reach(GraphMemory *memory, bool allocates) {
    memory->lives += allocates ? 1 : -1;
    if (memory->allocation) set_bytes_live(memory, memory->lives > 0);
    if (memory->allocation && allocates && memory->lives == 1)
        fresh_memory_fill(memory->allocation);
}
