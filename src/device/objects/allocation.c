// The life of the program's allocations, and the words in which messages name them.
#include "device/objects/allocation.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/notice.h"
#include "device/objects/fresh_memory.h"
#include "device/objects/host_room.h"
#include "device/platform.h"
#include "record/spool.h"
#include "soft/check.h"

static uint64_t used_bytes[MAX_DEVICES];

static void record_allocation(DeviceCaller *caller, const SoftAllocation *allocation,
                              AllocationTiming timing) {
    bool release = provenance_of(allocation)->releasing;
    caller->wants_site |= platform.checking;
    debug_log(DEBUG_MEMORY, "%s %s %" PRIu64 " bytes at %#" PRIx64 " in context %u", caller->name,
              release ? "frees" : "allocates", allocation->bytes, allocation->address,
              provenance_of(allocation)->context->id);
    if (platform.recording && platform.records_work)
        spool_put(&(Allocation){.time = caller->now,
                                .address = allocation->address,
                                .bytes = (int64_t)allocation->bytes,
                                .device = (uint32_t)allocation->device,
                                .correlation = caller->correlation,
                                .memory = allocation->kind,
                                .release = release,
                                .async = timing == IN_STREAM_ORDER});
}

static void give_provenance(DeviceCaller *caller, Context *context, SoftAllocation *allocation) {
    Provenance *provenance = allocation->owner = xmalloc(sizeof *provenance);
    *provenance = (Provenance){.context = context,
                               .call = caller->name,
                               .made_by = caller->correlation,
                               .is_frameworks = caller->is_frameworks,
                               .shared_file = -1};
    caller->wants_site |= platform.checking;
}

// A size that no machine has is most likely a negative number, converted.
static const char *fix_for_size(uint64_t bytes) {
    return (int64_t)bytes < 0 ? "the size is a negative number: look for an int that overflows, "
                                "and compute it as size_t."
                              : "allocate less, or free some memory first.";
}

static Status check_size_against_room(int device, uint64_t bytes, uint64_t room) {
    if (bytes <= room) return STATUS_OK;
    return FAIL(cudaErrorMemoryAllocation, fix_for_size(bytes),
                "it needs %s bytes (%s), and device %d has %s free of %s", units_count(bytes).text,
                units_bytes((double)bytes).text, device, units_bytes((double)room).text,
                units_bytes((double)model_memory_bytes(platform.model)).text);
}

uint64_t device_free_bytes(int device) {
    return model_memory_bytes(platform.model) - used_bytes[device];
}

uint64_t device_offered_bytes(int device) {
    uint64_t on_card = device_free_bytes(device), on_host = host_room_offer(used_bytes[device]);
    return on_card < on_host ? on_card : on_host;
}

static Status explain_no_mapping(size_t bytes) {
    return FAIL(cudaErrorMemoryAllocation,
                bytes > model_memory_bytes(platform.model)
                    ? fix_for_size(bytes)
                    : "size it by cudaMemGetInfo, or raise `ulimit -v` or `ulimit -d`.",
                "it needs %s bytes (%s), which the host cannot give", units_count(bytes).text,
                units_bytes((double)bytes).text);
}

static Status check_room_for_kind(int device, MemoryKind kind, uint64_t bytes) {
    if (memory_is_on_device(kind))
        TRY(check_size_against_room(device, bytes, device_free_bytes(device)));
    return (int64_t)bytes < 0 ? explain_no_mapping(bytes) : host_room_check(kind, bytes);
}

Status device_check_room(int device, uint64_t bytes) {
    return check_room_for_kind(device, MEMORY_DEVICE, bytes);
}

static Status map_allocation(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                             SoftAllocation **allocation) {
    if (!(*allocation = soft_allocate(kind, context->device, bytes)))
        return explain_no_mapping(bytes);
    give_provenance(caller, context, *allocation);
    if (kind != MEMORY_DEVICE || !platform.checking) return STATUS_OK;
    check_track(*allocation);
    if (!(*allocation)->shadow)
        notice_once(NOTICE_ERROR, "This machine has no room to follow which bytes of an allocation "
                                  "are written. Raise `ulimit -v`, or use a smaller input.");
    return STATUS_OK;
}

void allocation_set_charged(SoftAllocation *allocation, bool charged) {
    Provenance *provenance = provenance_of(allocation);
    if (provenance->charged) used_bytes[allocation->device] -= allocation->bytes;
    if (charged) used_bytes[allocation->device] += allocation->bytes;
    provenance->charged = charged;
}

static Status make_allocation(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                              SoftAllocation **allocation) {
    TRY(check_room_for_kind(context->device, kind, bytes));
    TRY(map_allocation(caller, context, kind, bytes, allocation));
    allocation_set_charged(*allocation, memory_is_on_device(kind));
    host_room_take(*allocation);
    fresh_memory_fill(*allocation);
    return STATUS_OK;
}

Status allocation_new(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                      AllocationTiming timing, SoftAllocation **allocation) {
    TRY(make_allocation(caller, context, kind, bytes, allocation));
    record_allocation(caller, *allocation, timing);
    return STATUS_OK;
}

Status allocation_new_mirror(Context *context, size_t bytes, SoftAllocation **allocation) {
    DeviceCaller no_call = {.is_frameworks = true};
    return make_allocation(&no_call, context, MEMORY_DEVICE, bytes, allocation);
}

Status allocation_reserve(DeviceCaller *caller, Context *context, size_t bytes,
                          SoftAllocation **allocation) {
    TRY(check_size_against_room(context->device, bytes, model_memory_bytes(platform.model)));
    TRY(map_allocation(caller, context, MEMORY_DEVICE, bytes, allocation));
    provenance_of(*allocation)->releasing = true;
    return STATUS_OK;
}

Status allocation_register(DeviceCaller *caller, Context *context, void *host, size_t bytes) {
    SoftAllocation *allocation = soft_register(host, bytes, context->device);
    if (!allocation) return FAILED(cudaErrorHostMemoryAlreadyRegistered);
    give_provenance(caller, context, allocation);
    record_allocation(caller, allocation, AT_ONCE);
    return STATUS_OK;
}

bool allocation_place(Context *context, MemoryKind kind, uint64_t address, void *host,
                      uint64_t bytes) {
    SoftAllocation *allocation = soft_place(kind, context->device, address, host, bytes);
    if (allocation) give_provenance(&(DeviceCaller){.is_frameworks = true}, context, allocation);
    return allocation;
}

SoftAllocation *allocation_open_part(DeviceCaller *caller, Context *context,
                                     const SoftAllocation *reservation, uint64_t address,
                                     uint64_t bytes) {
    SoftAllocation *part = soft_open_part(reservation, address, bytes, context->device);
    give_provenance(caller, context, part);
    provenance_of(part)->is_virtual = true;
    return part;
}

void allocation_reclaim(DeviceCaller *caller, SoftAllocation *allocation) {
    provenance_of(allocation)->releasing = false;
    host_room_take(allocation);
    record_allocation(caller, allocation, IN_STREAM_ORDER);
}

SoftAllocation *allocation_at(const void *pointer) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    const Provenance *provenance = provenance_of(allocation);
    bool held = provenance && !provenance->releasing && !provenance->is_virtual;
    return held && allocation->address == address_of(pointer) ? allocation : NULL;
}

static bool map_over_allocation(const SoftAllocation *allocation, int flags, int file) {
    return mmap(allocation->host, allocation->bytes, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_NORESERVE | flags, file, 0) != MAP_FAILED;
}

Status allocation_share(SoftAllocation *allocation, int file) {
    provenance_of(allocation)->is_shared = true;
    provenance_of(allocation)->shared_file = file;
    return map_over_allocation(allocation, MAP_SHARED, file)
               ? STATUS_OK
               : FAILED(cudaErrorMapBufferObjectFailed);
}

void allocation_release(DeviceCaller *caller, SoftAllocation *allocation, AllocationTiming timing) {
    provenance_of(allocation)->releasing = true;
    provenance_of(allocation)->freed_by = caller->correlation;
    // Not when its stream gets there: a loop that allocates and frees runs far ahead of its stream.
    host_room_give_back(allocation);
    record_allocation(caller, allocation, timing);
}

void allocation_free(SoftAllocation *allocation) {
    // Messages name freed allocations for as long as the device remembers them.
    static Provenance *freed[4 * SOFT_FREED_KEPT];
    static size_t oldest;
    Provenance *provenance = provenance_of(allocation);
    if (provenance->before_free) provenance->before_free(allocation);
    if (provenance->is_shared) map_over_allocation(allocation, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (provenance->shared_file >= 0) close(provenance->shared_file);
    allocation_set_charged(allocation, false);
    soft_free(allocation);
    free(freed[oldest]);
    freed[oldest] = provenance;
    oldest = (oldest + 1) % COUNT_OF(freed);
}

void allocations_free_all(const Context *context) {
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        const Provenance *provenance = provenance_of(*entry);
        if (provenance && provenance->context == context && !provenance->is_virtual)
            allocation_free(*entry);
    }
    arrfree(all);
}

AllocationName allocation_name(const SoftAllocation *allocation) {
    AllocationName name;
    const Provenance *provenance = provenance_of(allocation);
    char *variable = provenance ? NULL : text_demangle(allocation->name ? allocation->name : "");
    const char *kind = "allocation made by", *source = provenance ? provenance->call : NULL;
    if (!provenance)
        kind = "variable", source = variable;
    else if (!provenance->call)
        kind = "storage of the tensor", source = allocation->name ?: "";
    else if (allocation->is_part)
        kind = "range opened by";
    else if (provenance->is_frameworks)
        kind = "array made by", source = "the script";
    snprintf(name.text, sizeof name.text, "the %s-byte %s %s", units_count(allocation->bytes).text,
             kind, source);
    free(variable);
    return name;
}

void allocation_describe(const SoftAllocation *allocation, char *text, size_t size) {
    const Provenance *provenance = provenance_of(allocation);
    AllocationName name = allocation_name(allocation);
    if (!provenance || !provenance->call)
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
    if (allocation->is_part) return "release it with cuMemUnmap and cuMemRelease.";
    if (provenance_of(allocation)->imported) return "release it with cudaIpcCloseMemHandle.";
    if (allocation->registered) return "release it with cudaHostUnregister.";
    return allocation->kind == MEMORY_PINNED ? "free it with cudaFreeHost."
                                             : "free it with cudaFree.";
}

Status allocation_refuse_free(const void *pointer) {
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
