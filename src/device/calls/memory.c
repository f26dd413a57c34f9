// Calls that allocate and free memory, and that place managed memory.
#include "device/calls/memory.h"

#include "device/calls/contexts.h"
#include "device/calls/streams.h"
#include "device/graph/capture.h"
#include "device/platform.h"
#include "device/races/guards.h"
#include "device/races/races.h"
#include "device/schedule/free_order.h"
#include "device/schedule/timeline.h"
#include "device/schedule/turns.h"
#include "device/watch/paging.h"

// The driver cuts smaller allocations from blocks that it already has.
enum { SMALL_ALLOCATION_BYTES = 1 << 20 };

static double allocation_ns(MemoryKind kind, size_t bytes) {
    const HostCosts *costs = host_costs();
    if (kind == MEMORY_PINNED)
        return costs->pinning_ns + bytes_ns((double)bytes, costs->pinning_byte_rate);
    return bytes > SMALL_ALLOCATION_BYTES ? costs->large_allocation_ns : costs->small_allocation_ns;
}

static double free_ns(const SoftAllocation *allocation) {
    const HostCosts *costs = host_costs();
    if (allocation->kind == MEMORY_PINNED)
        return costs->unpinning_ns +
               bytes_ns((double)allocation->bytes, costs->unpinning_byte_rate);
    return allocation->bytes > SMALL_ALLOCATION_BYTES ? costs->large_free_ns : costs->small_free_ns;
}

Status memory_allocate(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                       SoftAllocation **allocation) {
    *allocation = NULL;
    TRY(capture_refuse_unsafe_call(caller));
    if (!bytes) return STATUS_OK;
    TRY(allocation_new(caller, context, kind, bytes, AT_ONCE, allocation));
    caller_spend(caller, allocation_ns(kind, bytes));
    if (kind == MEMORY_MANAGED) paging_follow(*allocation, caller);
    if (kind == MEMORY_MANAGED || kind == MEMORY_PINNED) races_watch_memory(*allocation);
    return STATUS_OK;
}

Status memory_register(DeviceCaller *caller, Context *context, void *host, size_t bytes,
                       bool is_read_only) {
    const SoftAllocation *known = soft_find(address_of(host));
    if (known && !known->registered)
        return INVALID("register only the host's own memory, as from malloc.",
                       "the pointer is into %s", allocation_name(known).text);
    TRY(capture_refuse_unsafe_call(caller) ?: allocation_register(caller, context, host, bytes));
    caller_spend(caller, allocation_ns(MEMORY_PINNED, bytes));
    // A guard would leave its pages writable.
    if (!is_read_only) races_watch_memory(soft_find(address_of(host)));
    return STATUS_OK;
}

void memory_note_mapped(const SoftAllocation *allocation) {
    if (allocation->kind != MEMORY_PINNED) return;
    provenance_of(allocation)->is_mapped = true;
    guard_expect_any_kernel(allocation);
}

Status memory_free(DeviceCaller *caller, SoftAllocation *allocation) {
    TRY(capture_refuse_unsafe_call(caller));
    Context *context = provenance_of(allocation)->context;
    GraphMemory *in_graph = graph_memory_of(allocation);
    if (in_graph)
        graph_memory_free(caller, graph_memory_keep(in_graph), AT_ONCE);
    else
        allocation_release(caller, allocation, AT_ONCE);
    queues_wait(caller, context);
    caller_spend(caller, free_ns(allocation));
    // Kernels of any context may be using it. Pinned and managed memory is mapped into every
    // device, so `check` lets the program count on that wait.
    DeviceCaller untimed = *caller;
    bool is_everywhere = platform.checking && !soft_is_device_address(allocation->address);
    queues_wait_everywhere(is_everywhere ? &untimed : NULL);
    Status status = context_after_wait(caller, context);
    races_forget_memory(allocation);
    free_order_forget(allocation);
    if (!in_graph) return allocation_free(allocation), status;
    graph_memory_reach(in_graph, false);
    graph_memory_release(in_graph);
    return status;
}

void memory_free_unordered(DeviceCaller *caller, SoftAllocation *allocation) {
    allocation_release(caller, allocation, AT_ONCE);
    queues_wait_everywhere(NULL);
    races_forget_memory(allocation);
    free_order_forget(allocation);
    allocation_free(allocation);
}

// ---- In a stream's order ----

Status memory_allocate_in_order(DeviceCaller *caller, Queue *queue, MemoryPool *pool, size_t bytes,
                                void **pointer) {
    *pointer = NULL;
    if (!bytes) return STATUS_OK;
    if (queue->capture) {
        DeviceWork work = {.kind = WORK_GRAPH_ALLOCATE};
        TRY(graph_memory_new(caller, pool->context, bytes, &work.memory));
        *pointer = pointer_to(work.memory->range.address);
        return capture_add(queue, work);
    }
    SoftAllocation *allocation;
    TRY(capture_refuse_use(caller, queue));
    // Frees that are still queued may make the room.
    if (bytes > pool_room(pool))
        platform.schedule ? turns_try_to_finish(NULL) : timeline_catch_up();
    TRY(pool_allocate(caller, pool, bytes, &allocation));
    caller_spend(caller, host_costs()->pool_call_ns);
    *pointer = pointer_to(allocation->address);
    DeviceWork mark = {.kind = WORK_ALLOCATE, .allocation = allocation};
    if (platform.checking) task_release(queue_add(caller, queue, mark, SUBMIT_PROMPT));
    return STATUS_OK;
}

Status memory_free_in_order(DeviceCaller *caller, Queue *queue, void *pointer) {
    DeviceWork work = {.kind = WORK_GRAPH_FREE};
    if (queue->capture) return graph_memory_at(pointer, &work.memory) ?: capture_add(queue, work);
    TRY(capture_refuse_use(caller, queue));
    SoftAllocation *allocation = allocation_at(pointer);
    if (allocation && allocation->kind == MEMORY_MANAGED)
        return FAIL(cudaErrorNotSupported, "free it with cudaFree.",
                    "the pointer is to managed memory");
    if (!allocation || allocation->kind != MEMORY_DEVICE) return allocation_refuse_free(pointer);
    if (graph_memory_of(allocation)) {
        work.memory = graph_memory_keep(graph_memory_of(allocation));
        graph_memory_free(caller, work.memory, IN_STREAM_ORDER);
    } else {
        work = (DeviceWork){.kind = WORK_FREE, .allocation = allocation};
        allocation_release(caller, allocation, IN_STREAM_ORDER);
    }
    return stream_submit(caller, queue, work, SUBMIT_ASYNC);
}

// ---- Managed memory ----

static Status check_place(int place) {
    return place == PLACE_HOST ? STATUS_OK : device_check(place);
}

Status memory_prefetch(DeviceCaller *caller, Queue *queue, MemoryRange range) {
    PageAdvice *pages;
    size_t count;
    TRY(check_place(range.device));
    TRY(residency_advice(range, &pages, &count));
    if (!range.bytes) return INVALID(NULL, "the size is 0");
    for (size_t i = 0; i < count; i++) pages[i].last_prefetch = (int8_t)range.device;
    return stream_submit(caller, queue, (DeviceWork){.kind = WORK_PREFETCH, .range = range},
                         SUBMIT_ASYNC);
}

static void advise_page(PageAdvice *advice, enum cudaMemoryAdvise what, int place) {
    switch (what) {
    case cudaMemAdviseSetReadMostly: advice->read_mostly = true; break;
    case cudaMemAdviseUnsetReadMostly: advice->read_mostly = false; break;
    case cudaMemAdviseSetPreferredLocation: advice->preferred = (int8_t)place; break;
    case cudaMemAdviseUnsetPreferredLocation: advice->preferred = cudaInvalidDeviceId; break;
    case cudaMemAdviseSetAccessedBy: advice->accessed_by |= 1U << (place + 1); break;
    case cudaMemAdviseUnsetAccessedBy: advice->accessed_by &= ~(1U << (place + 1)); break;
    }
}

Status memory_advise(MemoryRange range, enum cudaMemoryAdvise what) {
    PageAdvice *pages;
    size_t count;
    TRY(residency_advice(range, &pages, &count));
    if (!range.bytes) return INVALID(NULL, "the size is 0");
    if (what < cudaMemAdviseSetReadMostly || what > cudaMemAdviseUnsetAccessedBy)
        return UNKNOWN_ENUM("a cudaMemoryAdvise", what);
    if (what == cudaMemAdviseSetPreferredLocation || what >= cudaMemAdviseSetAccessedBy)
        TRY(check_place(range.device));
    for (size_t i = 0; i < count; i++) advise_page(&pages[i], what, range.device);
    return STATUS_OK;
}

Status memory_common_advice(MemoryRange range, PageAdvice *advice) {
    PageAdvice *pages;
    size_t count;
    TRY(residency_advice(range, &pages, &count));
    *advice = *pages;
    for (const PageAdvice *page = pages; page < pages + count; page++) {
        advice->read_mostly &= page->read_mostly;
        advice->accessed_by &= page->accessed_by;
        if (advice->preferred != page->preferred) advice->preferred = PLACE_NOWHERE;
        if (advice->last_prefetch != page->last_prefetch) advice->last_prefetch = PLACE_NOWHERE;
    }
    return STATUS_OK;
}
