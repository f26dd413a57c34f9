// The memory that graphs allocate and free, and the API's accounts of it.
#include "device/objects/graph_memory.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/objects/allocation.h"
#include "soft/check.h"

// What graphs free is free for all at once, so none is reserved that is not used.
static struct { uint64_t used, most_used, most_reserved; } accounts[MAX_DEVICES];

static Work work_on(WorkKind kind, GraphMemory *memory) {
    return (Work){.kind = kind, .memory = graph_memory_keep(memory)};
}

// Kernels can still reach the addresses, as they can on a GPU; only `check` minds.
static void set_live(const GraphMemory *memory, bool live) {
    SoftAllocation *allocation = memory->allocation;
    if (!live) madvise(allocation->host, allocation->bytes, MADV_DONTNEED);
    if (runtime.checking) check_set_freed(allocation, !live);
}

Work graph_memory_allocation(Context *context, size_t bytes, void **pointer) {
    if (!context) return work_invalid(cudaErrorInvalidValue);
    if (!bytes) return work_invalid(INVALID(NULL, "the size is 0"));
    SoftAllocation *allocation = allocation_reserve(context, bytes);
    if (!allocation) return work_invalid(cudaErrorMemoryAllocation);
    GraphMemory *memory = provenance_of(allocation)->graph_memory = xmalloc(sizeof *memory);
    *memory = (GraphMemory){.allocation = allocation,
                            .range = {allocation->address, bytes, context->device}};
    set_live(memory, false);
    *pointer = pointer_to(allocation->address);
    return work_on(WORK_GRAPH_ALLOCATE, memory);
}

Work graph_memory_free(void *pointer) {
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    GraphMemory *memory = graph_memory_of(allocation);
    if (memory && allocation->address == address_of(pointer))
        return work_on(WORK_GRAPH_FREE, memory);
    return work_invalid(
        INVALID("free it outside the graph.", "a graph can free only what a graph has allocated"));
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

void graph_memory_lose(GraphMemory *memory) {
    bool allocated = graph_memory_is_allocated(memory);
    if (runtime.checking) check_set_freed(memory->allocation, false);
    memory->allocation = NULL;
    if (!allocated) return;
    accounts[memory->range.device].used -= memory->range.bytes;
    graph_memory_release(memory);
}

// ---- In graphs ----

cudaError_t graph_memory_admit(Graph *graph, const Work *work) {
    if (work->kind == WORK_GRAPH) graph->has_memory |= work->graph->has_memory;
    if (work->kind != WORK_GRAPH_ALLOCATE && work->kind != WORK_GRAPH_FREE) return cudaSuccess;
    GraphMemory *memory = work->memory;
    if (work->kind == WORK_GRAPH_ALLOCATE) {
        memory->owner = graph->id;
    } else {
        if (memory->freed_in == graph->id)
            return INVALID("free it once.", "the graph already frees that allocation");
        if (memory->freed_in && (memory->freed_in == memory->owner || graph->id == memory->owner))
            return INVALID(NULL,
                           "an allocation cannot be freed both by its own graph and by another");
        memory->freed_in = graph->id;
    }
    graph->has_memory = true;
    return cudaSuccess;
}

cudaError_t graph_memory_forbid(const Graph *graph, const char *be_so) {
    if (!graph->has_memory) return cudaSuccess;
    return FAIL(cudaErrorNotSupported, NULL, "a graph that allocates or frees memory cannot %s",
                be_so);
}

// ---- At a launch ----

typedef struct {
    GraphMemory *key;
    bool value;
} Allocated;

// Goes through the nodes with a copy of the state: `state` has what they have changed so far.
static cudaError_t rehearse(Node **nodes, bool frees_first, Allocated **state) {
    int64_t growth[MAX_DEVICES] = {0};
    arreach(node, nodes) {
        bool allocates = (*node)->work.kind == WORK_GRAPH_ALLOCATE;
        if (!allocates && (*node)->work.kind != WORK_GRAPH_FREE) continue;
        GraphMemory *memory = (*node)->work.memory;
        if (!memory->allocation)
            return INVALID(NULL, "the graph's memory was lost at cudaDeviceReset");
        bool was =
            hmgeti(*state, memory) >= 0 ? hmget(*state, memory) : graph_memory_is_allocated(memory);
        if (allocates && was && !frees_first)
            return INVALID("free it between launches, or instantiate with "
                           "cudaGraphInstantiateFlagAutoFreeOnLaunch.",
                           "%s is still allocated from an earlier launch",
                           allocation_name(memory->allocation).text);
        if (!allocates && !was)
            return INVALID("launch the graph that allocates it first.",
                           "the graph frees %s, which is not allocated now",
                           allocation_name(memory->allocation).text);
        hmput(*state, memory, allocates);
        int64_t *bytes = &growth[memory->range.device];
        *bytes += (allocates - was) * (int64_t)memory->range.bytes;
        if (*bytes > 0 && !allocation_fits(context_of(memory->range.device), (uint64_t)*bytes))
            return cudaErrorMemoryAllocation;
    }
    return cudaSuccess;
}

cudaError_t graph_memory_check_launch(Node **nodes, bool frees_first) {
    Allocated *state = NULL;
    cudaError_t result = rehearse(nodes, frees_first, &state);
    hmfree(state);
    return result;
}

void graph_memory_queue(const Work *work) {
    GraphMemory *memory = work->memory;
    __typeof__(*accounts) *account = &accounts[memory->range.device];
    Context *context = context_of(memory->range.device);
    if (work->kind == WORK_GRAPH_FREE) {
        allocation_release(memory->allocation);
        context->used_bytes -= memory->range.bytes;
        account->used -= memory->range.bytes;
        return graph_memory_release(memory);
    }
    allocation_reclaim(graph_memory_keep(memory)->allocation);
    context->used_bytes += memory->range.bytes;
    account->used += memory->range.bytes;
    if (account->used > account->most_used) account->most_used = account->used;
    if (account->used > account->most_reserved) account->most_reserved = account->used;
}

void graph_memory_run(const Work *work) {
    GraphMemory *memory = work->memory;
    memory->lives += work->kind == WORK_GRAPH_ALLOCATE ? 1 : -1;
    if (memory->allocation) set_live(memory, memory->lives > 0);
}

// ---- Accounts ----

static cudaError_t access_account(int device, enum cudaGraphMemAttributeType attribute,
                                  uint64_t *value, bool set) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    if (!value) return IS_NULL("the value");
    if (attribute < cudaGraphMemAttrUsedMemCurrent || attribute > cudaGraphMemAttrReservedMemHigh)
        return UNKNOWN_ENUM("a cudaGraphMemAttributeType", attribute);
    uint64_t *most = attribute == cudaGraphMemAttrUsedMemHigh ? &accounts[device].most_used
                     : attribute == cudaGraphMemAttrReservedMemHigh
                         ? &accounts[device].most_reserved
                         : NULL;
    if (!set) return PUT(value, most ? *most : accounts[device].used);
    if (!most || *value) return INVALID(NULL, "only a high watermark can be set, and only to 0");
    *most = accounts[device].used;
    return cudaSuccess;
}

API(cudaDeviceGetGraphMemAttribute,
    (int device, enum cudaGraphMemAttributeType attribute, void *value),
    access_account(device, attribute, value, false));
API(cudaDeviceSetGraphMemAttribute,
    (int device, enum cudaGraphMemAttributeType attribute, void *value),
    access_account(device, attribute, value, true));
API(cudaDeviceGraphMemTrim, (int device),
    context_of(device) ? cudaSuccess : cudaErrorInvalidDevice);
