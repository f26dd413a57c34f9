// Checks a copy or a fill, of up to three dimensions, as the card would.
#include "device/objects/transfer.h"

#include <sys/param.h>

#include "base/units.h"

static bool spans_within(size_t start, size_t length, size_t size) {
    return start <= size && length <= size - start;
}

Status transfer_end_in_array(const Array *array, struct cudaPos at, struct cudaExtent extent,
                             CopyEnd *end) {
    TextureLevel level;
    TRY(array_level(array, &level));
    if (!spans_within(at.x, extent.width, level.pitch) ||
        !spans_within(at.y, extent.height, level.height) ||
        !spans_within(at.z, extent.depth, level.depth))
        return INVALID("keep the region inside the array. Only cudaMemcpy3D counts a row in "
                       "elements; the others count bytes.",
                       "the region has %zu bytes by %zu by %zu from (%zu, %zu, %zu), and the array "
                       "%zu bytes by %u by %u",
                       extent.width, extent.height, extent.depth, at.x, at.y, at.z,
                       (size_t)level.pitch, level.height, level.depth);
    *end = (CopyEnd){.address = array->address + (at.z * level.height + at.y) * level.pitch + at.x,
                     .pitch = level.pitch,
                     .rows = level.height,
                     .array = array,
                     .at = at};
    return STATUS_OK;
}

uint64_t transfer_span(const CopyEnd *end, struct cudaExtent extent) {
    uint64_t bytes;
    if (__builtin_mul_overflow(extent.depth - 1, end->rows, &bytes) ||
        __builtin_add_overflow(bytes, extent.height - 1, &bytes) ||
        __builtin_mul_overflow(bytes, end->pitch, &bytes) ||
        __builtin_add_overflow(bytes, extent.width, &bytes))
        return UINT64_MAX;
    return bytes;
}

size_t transfer_row_room(const CopyEnd *end, struct cudaExtent extent, size_t offset) {
    if (!end->excess) return extent.width;
    uint64_t room = transfer_span(end, extent) - end->excess;
    return offset >= room ? 0 : MIN(room - offset, extent.width);
}

static Status refuse_unallocated(uint64_t address, const char *role) {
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
static Status locate_copy_end(CopyEnd *end, struct cudaExtent extent, const char *role) {
    if (!end->address)
        return INVALID("allocate it first, and check that the allocation succeeded.",
                       "the %s is a null pointer", role);
    if (extent.depth > 1 && extent.height > end->rows)
        return INVALID(NULL, "a slice of the region has %zu rows, and one of the %s %zu",
                       extent.height, role, end->rows);
    const SoftAllocation *allocation = soft_find(end->address);
    end->memory = allocation ? allocation->kind : MEMORY_PAGEABLE;
    end->device = allocation ? allocation->device : 0;
    uint64_t bytes = transfer_span(end, extent);
    if (!allocation && soft_is_device_address(end->address))
        return refuse_unallocated(end->address, role);
    if (bytes >= INT64_MAX)
        return INVALID("look for an int that overflows, and compute the size as size_t.",
                       "the size is a negative number, or as large as one");
    if (!allocation || soft_host_pointer(end->address, bytes)) return STATUS_OK;
    uint64_t offset = end->address - allocation->address,
             excess = offset + bytes - allocation->bytes;
    return INVALID("make the size and the allocation agree; both are in bytes.",
                   "the %s runs %s byte%s past the end of %s: it spans %s bytes from offset %s",
                   role, units_count(excess).text, excess == 1 ? "" : "s",
                   allocation_name(allocation).text, units_count(bytes).text,
                   units_count(offset).text);
}

// The card goes by the addresses, and minds only pageable memory at the device's end.
static Status check_copy_direction(const CopyWork *copy) {
    static const char *const names[] = {[cudaMemcpyHostToDevice] = "HostToDevice",
                                        [cudaMemcpyDeviceToHost] = "DeviceToHost",
                                        [cudaMemcpyDeviceToDevice] = "DeviceToDevice"};
    enum cudaMemcpyKind direction = copy->direction;
    if (direction == cudaMemcpyDefault || direction == cudaMemcpyHostToHost) return STATUS_OK;
    bool wrong_to = direction != cudaMemcpyDeviceToHost && copy->to.memory == MEMORY_PAGEABLE;
    bool wrong_from = direction != cudaMemcpyHostToDevice && copy->from.memory == MEMORY_PAGEABLE;
    if (!wrong_to && !wrong_from) return STATUS_OK;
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

static Status check_pitch(const CopyEnd *end, size_t width, const char *role, cudaError_t error) {
    if (width <= end->pitch) return STATUS_OK;
    return FAIL(error, "give the pitch and the width in bytes, with the pitch at least the width.",
                "a row is %s bytes wide, but the %s's pitch is %s", units_count(width).text, role,
                units_count(end->pitch).text);
}

static Status check_copy(CopyWork *copy) {
    TRY(check_pitch(&copy->to, copy->extent.width, "destination", cudaErrorInvalidPitchValue));
    TRY(check_pitch(&copy->from, copy->extent.width, "source", cudaErrorInvalidPitchValue));
    TRY(locate_copy_end(&copy->to, copy->extent, "destination"));
    TRY(locate_copy_end(&copy->from, copy->extent, "source"));
    return check_copy_direction(copy);
}

Status transfer_describe_copy(CopyEnd to, CopyEnd from, struct cudaExtent extent,
                              enum cudaMemcpyKind direction, DeviceWork *work) {
    if (direction > cudaMemcpyDefault)
        return FAIL(cudaErrorInvalidMemcpyDirection, "check the order of the arguments.",
                    "%u is not a cudaMemcpyKind", direction);
    *work = (DeviceWork){.kind = extent_is_empty(extent) ? WORK_NOTHING : WORK_COPY,
                         .copy = {to, from, extent, direction, NULL, false}};
    return work->kind == WORK_COPY ? check_copy(&work->copy) : STATUS_OK;
}

static Status check_fill(FillWork *fill) {
    if (fill->extent.height > 1)
        TRY(check_pitch(&fill->to, fill->extent.width, "destination", cudaErrorInvalidValue));
    TRY(locate_copy_end(&fill->to, fill->extent, "destination"));
    if (fill->to.memory != MEMORY_PAGEABLE) return STATUS_OK;
    return INVALID("pass the pointer that cudaMalloc returned (not its address), or use memset.",
                   "the destination is host memory that CUDA did not allocate");
}

Status transfer_describe_fill(CopyEnd to, struct cudaExtent extent, uint64_t value,
                              uint32_t element_bytes, DeviceWork *work) {
    *work = (DeviceWork){.kind = extent_is_empty(extent) ? WORK_NOTHING : WORK_FILL,
                         .fill = {to, extent, value, element_bytes}};
    return work->kind == WORK_FILL ? check_fill(&work->fill) : STATUS_OK;
}
