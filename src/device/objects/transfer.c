// Copies and fills of up to three dimensions: checking, recording and doing them.
#include "device/objects/transfer.h"

#include <string.h>

#include "cuda/entry/process.h"
#include "device/objects/allocation.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "record/spool.h"
#include "soft/check.h"

static bool is_empty(struct cudaExtent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

// From the first byte to the last. UINT64_MAX if that overflows.
static uint64_t span(const CopyEnd *end, struct cudaExtent extent) {
    uint64_t bytes;
    if (__builtin_mul_overflow(extent.depth - 1, end->rows, &bytes) ||
        __builtin_add_overflow(bytes, extent.height - 1, &bytes) ||
        __builtin_mul_overflow(bytes, end->pitch, &bytes) ||
        __builtin_add_overflow(bytes, extent.width, &bytes))
        return UINT64_MAX;
    return bytes;
}

static cudaError_t refuse_unallocated(uint64_t address, const char *role) {
    const SoftAllocation *near = soft_find_near(address);
    if (!near) return INVALID(NULL, "the %s is a device address in no allocation", role);
    if (address - near->address < near->bytes)
        return INVALID("free it only after its last use.", "the %s is in %s, which has been freed",
                       role, allocation_name(near).text);
    bool before = address < near->address;
    return INVALID(
        "check the pointer's arithmetic: adding 1 to it moves it by a whole element.",
        "the %s is %s bytes %s of %s", role,
        units_count(before ? near->address - address : address - near->address - near->bytes).text,
        before ? "before the start" : "past the end", allocation_name(near).text);
}

// Finds what kind of memory an end is in, and that it fits there.
static cudaError_t locate(CopyEnd *end, struct cudaExtent extent, const char *role) {
    if (!end->address)
        return INVALID("allocate it first, and check that the allocation succeeded.",
                       "the %s is a null pointer", role);
    if (extent.depth > 1 && extent.height > end->rows)
        return INVALID(NULL, "a slice of the region has %zu rows, and one of the %s %zu",
                       extent.height, role, end->rows);
    const SoftAllocation *allocation = soft_find(end->address);
    end->memory = allocation ? allocation->kind : MEMORY_PAGEABLE;
    end->device = allocation ? allocation->device : 0;
    uint64_t bytes = span(end, extent);
    if (!allocation && soft_is_device_address(end->address))
        return refuse_unallocated(end->address, role);
    if (bytes >= INT64_MAX)
        return INVALID("look for an int that overflows, and compute the size as size_t.",
                       "the size is a negative number, or as large as one");
    if (!allocation || soft_host_pointer(end->address, bytes)) return cudaSuccess;
    uint64_t offset = end->address - allocation->address,
             excess = offset + bytes - allocation->bytes;
    return INVALID("make the size and the allocation agree; both are in bytes.",
                   "the %s runs %s byte%s past the end of %s: it spans %s bytes from offset %s",
                   role, units_count(excess).text, excess == 1 ? "" : "s",
                   allocation_name(allocation).text, units_count(bytes).text,
                   units_count(offset).text);
}

// The card goes by the addresses, and minds only pageable memory at the device's end.
static cudaError_t check_direction(const CopyWork *copy) {
    static const char *const names[] = {[cudaMemcpyHostToDevice] = "HostToDevice",
                                        [cudaMemcpyDeviceToHost] = "DeviceToHost",
                                        [cudaMemcpyDeviceToDevice] = "DeviceToDevice"};
    enum cudaMemcpyKind direction = copy->direction;
    if (direction == cudaMemcpyDefault || direction == cudaMemcpyHostToHost) return cudaSuccess;
    bool wrong_to = direction != cudaMemcpyDeviceToHost && copy->to.memory == MEMORY_PAGEABLE;
    bool wrong_from = direction != cudaMemcpyHostToDevice && copy->from.memory == MEMORY_PAGEABLE;
    if (!wrong_to && !wrong_from) return cudaSuccess;
    const char *wrong = wrong_to ? "destination" : "source",
               *other = wrong_to ? "source" : "destination";
    if (direction != cudaMemcpyDeviceToDevice &&
        !transfer_is_host(wrong_to ? copy->from.memory : copy->to.memory))
        return INVALID(
            "swap the two pointers (the destination comes first), or reverse the direction.",
            "the direction is %s, but the %s is device memory and the %s host memory",
            names[direction], other, wrong);
    return INVALID(
        "pass the pointer that cudaMalloc returned (not its address), or correct the direction.",
        "the direction is %s, but the %s is host memory", names[direction], wrong);
}

static cudaError_t check_pitch(const CopyEnd *end, size_t width, const char *role,
                               cudaError_t error) {
    if (width <= end->pitch) return cudaSuccess;
    return FAIL(error, "give the pitch and the width in bytes, with the pitch at least the width.",
                "a row is %s bytes wide, but the %s's pitch is %s", units_count(width).text, role,
                units_count(end->pitch).text);
}

static cudaError_t check_copy(CopyWork *copy) {
    TRY(check_pitch(&copy->to, copy->extent.width, "destination", cudaErrorInvalidPitchValue));
    TRY(check_pitch(&copy->from, copy->extent.width, "source", cudaErrorInvalidPitchValue));
    TRY(locate(&copy->to, copy->extent, "destination"));
    TRY(locate(&copy->from, copy->extent, "source"));
    return check_direction(copy);
}

Work transfer_copy_work(CopyEnd to, CopyEnd from, struct cudaExtent extent,
                        enum cudaMemcpyKind direction) {
    if (direction > cudaMemcpyDefault)
        return work_invalid(FAIL(cudaErrorInvalidMemcpyDirection,
                                 "check the order of the arguments.", "%u is not a cudaMemcpyKind",
                                 direction));
    if (is_empty(extent)) return (Work){.kind = WORK_NOTHING};
    Work work = {.kind = WORK_COPY, .copy = {to, from, extent, direction, NULL}};
    cudaError_t error = check_copy(&work.copy);
    return error ? work_invalid(error) : work;
}

static cudaError_t check_fill(FillWork *fill) {
    if (fill->extent.height > 1)
        TRY(check_pitch(&fill->to, fill->extent.width, "destination", cudaErrorInvalidValue));
    TRY(locate(&fill->to, fill->extent, "destination"));
    if (fill->to.memory != MEMORY_PAGEABLE) return cudaSuccess;
    return INVALID("pass the pointer that cudaMalloc returned (not its address), or use memset.",
                   "the destination is host memory that CUDA did not allocate");
}

Work transfer_fill_work(CopyEnd to, struct cudaExtent extent, uint32_t value,
                        uint32_t element_bytes) {
    if (is_empty(extent)) return (Work){.kind = WORK_NOTHING};
    Work work = {.kind = WORK_FILL, .fill = {to, extent, value, element_bytes}};
    cudaError_t error = check_fill(&work.fill);
    return error ? work_invalid(error) : work;
}

// ---- Records ----

static int64_t bytes_in(struct cudaExtent extent) {
    return (int64_t)(extent.width * extent.height * extent.depth);
}

static CopyKind kind_of(const CopyWork *copy) {
    enum { HOST, DEVICE, ARRAY };
    static const CopyKind kinds[3][3] = {[HOST] = {COPY_HTOH, COPY_HTOD, COPY_HTOA},
                                         [DEVICE] = {COPY_DTOH, COPY_DTOD, COPY_DTOA},
                                         [ARRAY] = {COPY_ATOH, COPY_ATOD, COPY_ATOA}};
    MemoryKind from = copy->from.memory, to = copy->to.memory;
    if (from == MEMORY_DEVICE && to == MEMORY_DEVICE && copy->from.device != copy->to.device)
        return COPY_PTOP;
    return kinds[transfer_is_host(from) ? HOST : DEVICE + (from == MEMORY_ARRAY)]
                [transfer_is_host(to) ? HOST : DEVICE + (to == MEMORY_ARRAY)];
}

static bool are_peers(int one, int other) {
    return context_of(one)->peers >> other & 1 || context_of(other)->peers >> one & 1;
}

void transfer_record_copy(const CopyWork *copy, const Origin *origin) {
    Copy record = {WORK_RECORD(origin),          .bytes = bytes_in(copy->extent),
                   .kind = kind_of(copy),        .from_memory = copy->from.memory,
                   .to_memory = copy->to.memory, .async = origin->async};
    if (record.kind == COPY_PTOP && !are_peers(copy->from.device, copy->to.device)) {
        // The driver goes through the host.
        Copy down = record;
        down.kind = COPY_DTOH, down.to_memory = MEMORY_PINNED, down.device = copy->from.device;
        spool_put(&down);
        record.kind = COPY_HTOD, record.from_memory = MEMORY_PINNED,
        record.device = copy->to.device;
    } else if (record.kind == COPY_PTOP) {
        record.from_device = (uint8_t)copy->from.device;
        record.to_device = (uint8_t)copy->to.device;
    }
    spool_put(&record);
    const CopyEnd *host = transfer_is_host(copy->from.memory) ? &copy->from : &copy->to;
    if (host->memory == MEMORY_PAGEABLE && record.kind != COPY_HTOH)
        spool_put(&(HostBuffer){.address = host->address,
                                .bytes = (int64_t)span(host, copy->extent),
                                .correlation = origin->correlation});
}

void transfer_record_fill(const FillWork *fill, const Origin *origin) {
    spool_put(&(Copy){WORK_RECORD(origin), .bytes = bytes_in(fill->extent), .kind = COPY_MEMSET,
                      .to_memory = fill->to.memory, .async = origin->async});
}

// ---- Moving the bytes ----

static uint8_t *bytes_at(const CopyEnd *end, struct cudaExtent extent, const Origin *origin) {
    if (end->memory == MEMORY_MANAGED || end->memory == MEMORY_MANAGED_STATIC)
        managed_note_host_touches();
    if (!soft_is_device_address(end->address)) return pointer_to(end->address);
    uint8_t *bytes = soft_host_pointer(end->address, span(end, extent));
    if (!bytes || (runtime.checking && soft_find(end->address)->freed))
        defect_freed_transfer(end->address, origin->correlation);
    if (!bytes) origin->context->fault = cudaErrorIllegalAddress;
    return bytes;
}

// The offset of the nth of all rows.
static size_t row_offset(const CopyEnd *end, struct cudaExtent extent, size_t row) {
    return (row / extent.height * end->rows + row % extent.height) * end->pitch;
}

void transfer_copy(const CopyWork *copy, const Origin *origin) {
    struct cudaExtent extent = copy->extent;
    uint8_t *to = bytes_at(&copy->to, extent, origin);
    const uint8_t *from = copy->staged ? copy->staged : bytes_at(&copy->from, extent, origin);
    if (!to || !from) return;
    pthread_mutex_unlock(&runtime_lock);
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        size_t to_offset = row_offset(&copy->to, extent, row);
        size_t from_offset = row_offset(&copy->from, extent, row);
        memmove(to + to_offset, from + from_offset, extent.width);
        if (!runtime.checking) continue;
        if (copy->from.memory == MEMORY_DEVICE)
            check_copied(copy->to.address + to_offset, copy->from.address + from_offset,
                         extent.width);
        else
            check_written(copy->to.address + to_offset, extent.width);
    }
    pthread_mutex_lock(&runtime_lock);
    managed_note_written(
        (MemoryRange){copy->to.address, span(&copy->to, extent), origin->context->device});
}

static void fill_row(uint8_t *row, const FillWork *fill) {
    if (fill->element_bytes == 1)
        memset(row, (int)fill->value, fill->extent.width);
    else
        for (size_t x = 0; x < fill->extent.width; x += fill->element_bytes)
            memcpy(row + x, &fill->value, fill->element_bytes);
}

void transfer_fill(const FillWork *fill, const Origin *origin) {
    struct cudaExtent extent = fill->extent;
    uint8_t *to = bytes_at(&fill->to, extent, origin);
    if (!to) return;
    pthread_mutex_unlock(&runtime_lock);
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        size_t offset = row_offset(&fill->to, extent, row);
        fill_row(to + offset, fill);
        if (runtime.checking) check_written(fill->to.address + offset, extent.width);
    }
    pthread_mutex_lock(&runtime_lock);
    managed_note_written(
        (MemoryRange){fill->to.address, span(&fill->to, extent), origin->context->device});
}
