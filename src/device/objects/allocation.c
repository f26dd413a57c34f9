// The life of the program's allocations, and the words in which messages name them.
#include "device/objects/allocation.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/graph/capture.h"
#include "device/objects/graph_memory.h"
#include "device/objects/pool.h"
#include "device/watch/paging.h"
#include "record/spool.h"
#include "soft/check.h"

static bool is_on_device(MemoryKind kind) { return kind == MEMORY_DEVICE || kind == MEMORY_ARRAY; }

static void record(const SoftAllocation *allocation, bool release) {
    if (runtime.checking) call_record_site();
    if (runtime.recording && runtime.records_work)
        spool_put(&(Allocation){.time = units_now_ns(),
                                .address = allocation->address,
                                .bytes = (int64_t)allocation->bytes,
                                .device = (uint32_t)allocation->device,
                                .correlation = this_thread.call.correlation,
                                .memory = allocation->kind,
                                .release = release,
                                .async = text_ends_with(this_thread.call.name, "Async") ||
                                         !strcmp(this_thread.call.name, "cudaGraphLaunch")});
}

static void give_provenance(SoftAllocation *allocation) {
    Provenance *provenance = allocation->owner = xmalloc(sizeof *provenance);
    *provenance = (Provenance){
        .call = this_thread.call.name, .made_by = this_thread.call.correlation, .shared_file = -1};
    if (runtime.checking) call_record_site();
}

// A size that no machine has is most likely a negative number, converted.
static const char *fix_for_size(uint64_t bytes) {
    return (int64_t)bytes < 0 ? "the size is a negative number: look for an int that overflows, "
                                "and compute it as size_t."
                              : "allocate less, or free some memory first.";
}

static bool fits_beside(const Context *context, uint64_t used, uint64_t bytes) {
    uint64_t capacity = model_memory_bytes(runtime.model), room = capacity - used;
    return bytes <= room ||
           FAIL(false, fix_for_size(bytes),
                "it needs %s bytes (%s), and device %d has %s free of %s", units_count(bytes).text,
                units_bytes((double)bytes).text, context->device, units_bytes((double)room).text,
                units_bytes((double)capacity).text);
}

bool allocation_fits(const Context *context, uint64_t bytes) {
    return fits_beside(context, context->used_bytes, bytes);
}

// What the card has room for, it would have allocated: the lack is then this machine's.
static void explain_no_host_memory(MemoryKind kind, size_t bytes) {
    if (!is_on_device(kind))
        return explain_failure(fix_for_size(bytes),
                               "it needs %s bytes (%s), which the host cannot give",
                               units_count(bytes).text, units_bytes((double)bytes).text);
    this_thread.call.refused = true;
    notice_once(
        NOTICE_ERROR,
        "This machine could not give the software device the memory for an allocation that the "
        "%s has room for, so the call failed. Raise `ulimit -v`, or use a smaller input.",
        runtime.model->name);
}

static SoftAllocation *make(MemoryKind kind, const Context *context, size_t bytes) {
    SoftAllocation *allocation = soft_allocate(kind, context->device, bytes);
    if (!allocation) return explain_no_host_memory(kind, bytes), NULL;
    give_provenance(allocation);
    if (kind != MEMORY_DEVICE || !runtime.checking) return allocation;
    check_track(allocation);
    if (!allocation->shadow)
        notice_once(NOTICE_ERROR, "This machine has no room to follow which bytes of an allocation "
                                  "are written. Raise `ulimit -v`, or use a smaller input.");
    return allocation;
}

SoftAllocation *allocation_new(MemoryKind kind, Context *context, size_t bytes) {
    if (is_on_device(kind) && !allocation_fits(context, bytes)) return NULL;
    SoftAllocation *allocation = make(kind, context, bytes);
    if (!allocation) return NULL;
    record(allocation, false);
    if (is_on_device(kind)) context->used_bytes += bytes;
    return allocation;
}

SoftAllocation *allocation_reserve(Context *context, size_t bytes) {
    SoftAllocation *allocation =
        fits_beside(context, 0, bytes) ? make(MEMORY_DEVICE, context, bytes) : NULL;
    if (allocation) provenance_of(allocation)->releasing = true;
    return allocation;
}

SoftAllocation *allocation_register(void *host, size_t bytes) {
    SoftAllocation *allocation = soft_register(host, bytes, this_thread.device);
    if (!allocation) return NULL;
    give_provenance(allocation);
    record(allocation, false);
    return allocation;
}

void allocation_reclaim(SoftAllocation *allocation) {
    provenance_of(allocation)->releasing = false;
    record(allocation, false);
}

SoftAllocation *allocation_at(const void *pointer) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    bool held = provenance_of(allocation) && !provenance_of(allocation)->releasing;
    return held && allocation->address == address_of(pointer) ? allocation : NULL;
}

static bool map_over(const SoftAllocation *allocation, int flags, int file) {
    return mmap(allocation->host, allocation->bytes, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_NORESERVE | flags, file, 0) != MAP_FAILED;
}

bool allocation_share(SoftAllocation *allocation, int file) {
    provenance_of(allocation)->is_shared = true;
    provenance_of(allocation)->shared_file = file;
    return map_over(allocation, MAP_SHARED, file);
}

void allocation_release(SoftAllocation *allocation) {
    provenance_of(allocation)->releasing = true;
    provenance_of(allocation)->freed_by = this_thread.call.correlation;
    record(allocation, true);
}

void allocation_free(SoftAllocation *allocation) {
    // Messages name freed allocations for as long as the device remembers them.
    static Provenance *freed[4 * SOFT_FREED_KEPT];
    static size_t oldest;
    Provenance *provenance = provenance_of(allocation);
    managed_forget(allocation);
    if (provenance->pool) pool_give_back(provenance->pool, allocation->bytes);
    if (provenance->is_shared) map_over(allocation, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (provenance->shared_file >= 0) close(provenance->shared_file);
    if (provenance->graph_memory)
        graph_memory_lose(provenance->graph_memory);
    else if (is_on_device(allocation->kind))
        context_of(allocation->device)->used_bytes -= allocation->bytes;
    soft_free(allocation);
    free(freed[oldest]);
    freed[oldest] = provenance;
    oldest = (oldest + 1) % COUNT_OF(freed);
}

cudaError_t allocation_free_blocking(SoftAllocation *allocation) {
    TRY(capture_refuse_unsafe_call());
    Context *context = context_of(allocation->device);
    Work in_graph = {.kind = WORK_NOTHING};
    if (graph_memory_of(allocation)) {
        in_graph = graph_memory_free(pointer_to(allocation->address));
        graph_memory_queue(&in_graph);
    } else {
        allocation_release(allocation);
    }
    // Kernels of any device may be using memory that is not one device's own.
    bool others_reach = !is_on_device(allocation->kind) || runtime.device_count > 1;
    if (others_reach) queues_wait(ALL_DEVICES);
    cudaError_t result = context_synchronize(context);
    if (in_graph.kind == WORK_NOTHING) return allocation_free(allocation), result;
    graph_memory_run(&in_graph);
    work_free(&in_graph);
    return result;
}

void allocations_free_all(int device) {
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        if ((*entry)->device == device && provenance_of(*entry)) allocation_free(*entry);
    }
    arrfree(all);
}

AllocationName allocation_name(const SoftAllocation *allocation) {
    AllocationName name;
    const Provenance *provenance = provenance_of(allocation);
    char *variable = provenance ? NULL : text_demangle(allocation->name ? allocation->name : "");
    snprintf(name.text, sizeof name.text, "the %s-byte %s %s", units_count(allocation->bytes).text,
             provenance ? "allocation made by" : "variable",
             provenance ? provenance->call : variable);
    free(variable);
    return name;
}

void allocation_describe(const SoftAllocation *allocation, char *text, size_t size) {
    const Provenance *provenance = provenance_of(allocation);
    AllocationName name = allocation_name(allocation);
    if (!provenance)
        snprintf(text, size, "%s", name.text);
    else if (provenance->freed_by && allocation->freed)
        snprintf(text, size,
                 "%s" DEFECT_CALL_MARK "%" PRIu32 " and freed" DEFECT_CALL_MARK "%" PRIu32,
                 name.text, provenance->made_by, provenance->freed_by);
    else
        snprintf(text, size, "%s" DEFECT_CALL_MARK "%" PRIu32 "%s", name.text, provenance->made_by,
                 allocation->freed ? " for a graph that has not yet run" : "");
}

static const char *how_to_free(const SoftAllocation *allocation) {
    if (provenance_of(allocation)->imported) return "release it with cudaIpcCloseMemHandle.";
    if (allocation->registered) return "release it with cudaHostUnregister.";
    return allocation->kind == MEMORY_PINNED ? "free it with cudaFreeHost."
                                             : "free it with cudaFree.";
}

cudaError_t allocation_refuse_free(const void *pointer) {
    uint64_t address = address_of(pointer);
    const SoftAllocation *allocation = soft_find(address);
    // The host may have given a freed range to malloc since; a device's range stays the device's.
    if (!allocation) allocation = soft_find_near(address);
    if (!allocation || address - allocation->address >= allocation->bytes)
        return INVALID("pass the pointer that the allocation returned. Memory from malloc or new "
                       "goes to free or delete.",
                       "the pointer is not to memory that CUDA allocated");
    AllocationName name = allocation_name(allocation);
    if (!provenance_of(allocation))
        return INVALID("remove the call.", "the pointer is to %s, which is never freed", name.text);
    if (address != allocation->address)
        return INVALID("pass the pointer that the allocation returned.",
                       "the pointer is %s bytes into %s",
                       units_count(address - allocation->address).text, name.text);
    if (provenance_of(allocation)->releasing || allocation->freed)
        return INVALID("free it once.", "%s %s", name.text,
                       graph_memory_of(allocation)
                           ? "is not allocated now: only a launch of its graph allocates it"
                           : "has already been freed");
    return INVALID(how_to_free(allocation), "this call cannot free %s", name.text);
}
