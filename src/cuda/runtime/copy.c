// The copy and memset functions of the API, and when each of them waits.
#include "cuda/runtime/copy.h"

#include <string.h>

#include "base/memory.h"
#include "device/objects/allocation.h"
#include "device/objects/array.h"
#include "device/objects/module.h"
#include "device/objects/transfer.h"
#include "device/schedule/queue.h"

// Up to this much of a pageable source is set aside, so that the call need not wait.
enum { STAGING_BYTES = 1 << 20 };

static bool stage(CopyWork *copy) {
    if (copy->extent.width > STAGING_BYTES || copy->extent.height > 1 || copy->extent.depth > 1)
        return false;
    copy->staged = xmalloc(copy->extent.width);
    memcpy(copy->staged, pointer_to(copy->from.address), copy->extent.width);
    return true;
}

static bool is_in_device(const CopyEnd *end) {
    return end->memory == MEMORY_DEVICE || end->memory == MEMORY_DEVICE_STATIC ||
           end->memory == MEMORY_ARRAY;
}

static bool stays_on_device(const Work *work) {
    if (work->kind == WORK_FILL) return is_in_device(&work->fill.to);
    return work->kind == WORK_COPY && is_in_device(&work->copy.to) &&
           is_in_device(&work->copy.from);
}

// Pageable memory is the program's again when the call returns, and a copy within the host is done.
static bool async_call_waits(CopyWork *copy) {
    if (copy->to.memory == MEMORY_PAGEABLE ||
        (transfer_is_host(copy->to.memory) && transfer_is_host(copy->from.memory)))
        return true;
    return copy->from.memory == MEMORY_PAGEABLE && !stage(copy);
}

cudaError_t copy_submit(Work work, cudaStream_t stream, bool async) {
    const Queue *queue = queue_of(stream);
    Submission how = async                    ? SUBMIT_ASYNC
                     : stays_on_device(&work) ? SUBMIT_PROMPT
                                              : SUBMIT_BLOCKING;
    if (async && work.kind == WORK_COPY && queue && !queue->capture && async_call_waits(&work.copy))
        how = SUBMIT_ASYNC_BUT_WAIT;
    return stream_submit(stream, work, how);
}

static CopyEnd rows_at(const void *pointer, size_t pitch, size_t rows) {
    return (CopyEnd){.address = address_of(pointer), .pitch = pitch, .rows = rows};
}

static Work copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height, enum cudaMemcpyKind direction) {
    return transfer_copy_work(rows_at(to, to_pitch, height), rows_at(from, from_pitch, height),
                              (struct cudaExtent){width, height, 1}, direction);
}

Work copy_linear(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction) {
    return copy_rows(to, bytes, from, bytes, bytes, 1, direction);
}

static Work copy_peer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
    if (!context_of(to_device) || !context_of(from_device))
        return work_invalid(cudaErrorInvalidDevice);
    return copy_linear(to, from, bytes, cudaMemcpyDeviceToDevice);
}

COPY_API(cudaMemcpy, cudaMemcpyAsync,
         (void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction),
         copy_linear(to, from, bytes, direction));
COPY_API(cudaMemcpy2D, cudaMemcpy2DAsync,
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy_rows(to, to_pitch, from, from_pitch, width, height, direction));

// It is ordered with the work of both devices.
static cudaError_t copy_peer_blocking(Work work) {
    queues_wait(ALL_DEVICES);
    return copy_submit(work, NULL, false);
}

API(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes),
    copy_peer_blocking(copy_peer(to, to_device, from, from_device, bytes)));
API(cudaMemcpyPeerAsync,
    (void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream),
    copy_submit(copy_peer(to, to_device, from, from_device, bytes), stream, true));

// ---- Symbols ----

static cudaError_t place_in_symbol(const void *symbol, size_t bytes, size_t offset, void **place) {
    SoftAllocation *variable;
    TRY(variable_find(symbol, &variable));
    if (offset > variable->bytes || bytes > variable->bytes - offset)
        return INVALID(
            "make the size and the variable agree; the size and the offset are in bytes.",
            "%s bytes from offset %s do not fit in %s", units_count(bytes).text,
            units_count(offset).text, allocation_name(variable).text);
    return PUT(place, pointer_to(variable->address + offset));
}

Work copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                    enum cudaMemcpyKind direction) {
    void *to;
    cudaError_t error = place_in_symbol(symbol, bytes, offset, &to);
    if (!error && (direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyHostToHost))
        error = FAIL(cudaErrorInvalidMemcpyDirection, "leave the direction out.",
                     "the direction ends on the host, but the destination is a device's variable");
    return error ? work_invalid(error) : copy_linear(to, from, bytes, direction);
}

Work copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                      enum cudaMemcpyKind direction) {
    void *from;
    cudaError_t error = place_in_symbol(symbol, bytes, offset, &from);
    if (!error && (direction == cudaMemcpyHostToDevice || direction == cudaMemcpyHostToHost))
        error = FAIL(cudaErrorInvalidMemcpyDirection, "leave the direction out.",
                     "the direction starts on the host, but the source is a device's variable");
    return error ? work_invalid(error) : copy_linear(to, from, bytes, direction);
}

static cudaError_t get_symbol_size(size_t *bytes, const void *symbol) {
    SoftAllocation *variable;
    TRY(variable_find(symbol, &variable));
    return PUT(bytes, variable->bytes);
}

COPY_API(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
         (const void *symbol, const void *from, size_t bytes, size_t offset,
          enum cudaMemcpyKind direction),
         copy_to_symbol(symbol, from, bytes, offset, direction));
COPY_API(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
         (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction),
         copy_from_symbol(to, symbol, bytes, offset, direction));
API(cudaGetSymbolAddress, (void **pointer, const void *symbol),
    place_in_symbol(symbol, 0, 0, pointer));
API(cudaGetSymbolSize, (size_t * bytes, const void *symbol), get_symbol_size(bytes, symbol));

// ---- Volumes: where an array takes part, widths and its own x are in its elements ----

static const char KEEP_INSIDE[] = "keep the position plus the extent inside the object.";

static cudaError_t volume_end(cudaArray_const_t array, struct cudaPitchedPtr pitched,
                              struct cudaPos at, struct cudaExtent extent, CopyEnd *end,
                              const char *role) {
    if (!array == !pitched.ptr)
        return INVALID("clear the struct first, and set one of the two.", "the %s has %s", role,
                       array ? "both an array and a pointer" : "neither an array nor a pointer");
    if (array) {
        at.x *= array_element_bytes(array);
        return array_end(array, at, extent, end);
    }
    *end = rows_at(pitched.ptr, pitched.pitch, pitched.ysize);
    end->at = at;
    bool one_row = extent.height <= 1 && extent.depth <= 1,
         empty = !extent.width || !extent.height || !extent.depth;
    if (one_row && !end->pitch) end->pitch = at.x + extent.width;
    // A row that is wider than the pitch has an error of its own.
    if (!empty && extent.width <= end->pitch && at.x > end->pitch - extent.width)
        return INVALID(KEEP_INSIDE, "a row of %s bytes from x = %s runs past the %s's pitch of %s",
                       units_count(extent.width).text, units_count(at.x).text, role,
                       units_count(end->pitch).text);
    // One slice needs no ysize, and programs leave it 0.
    if (!empty && (extent.depth > 1 || at.z) &&
        (extent.height > end->rows || at.y > end->rows - extent.height))
        return INVALID(KEEP_INSIDE, "%zu rows from y = %zu run past the %s's ysize of %zu",
                       extent.height, at.y, role, end->rows);
    end->address += (at.z * end->rows + at.y) * end->pitch + at.x;
    return cudaSuccess;
}

Work copy_volume(const struct cudaMemcpy3DParms *copy) {
    if (!copy) return work_invalid(IS_NULL("the description of the copy"));
    size_t from_bytes = array_element_bytes(copy->srcArray),
           to_bytes = array_element_bytes(copy->dstArray);
    if (from_bytes && to_bytes && from_bytes != to_bytes)
        return work_invalid(INVALID(NULL, "the arrays have elements of %zu and of %zu bytes",
                                    from_bytes, to_bytes));
    struct cudaExtent extent = copy->extent;
    if (from_bytes || to_bytes) extent.width *= from_bytes ? from_bytes : to_bytes;
    CopyEnd to, from;
    cudaError_t error =
        volume_end(copy->dstArray, copy->dstPtr, copy->dstPos, extent, &to, "destination");
    if (!error)
        error = volume_end(copy->srcArray, copy->srcPtr, copy->srcPos, extent, &from, "source");
    return error ? work_invalid(error) : transfer_copy_work(to, from, extent, copy->kind);
}

static Work copy_peer_volume(const struct cudaMemcpy3DPeerParms *copy) {
    if (!copy) return work_invalid(cudaErrorInvalidValue);
    if (!context_of(copy->srcDevice) || !context_of(copy->dstDevice))
        return work_invalid(cudaErrorInvalidDevice);
    return copy_volume(&(struct cudaMemcpy3DParms){copy->srcArray, copy->srcPos, copy->srcPtr,
                                                   copy->dstArray, copy->dstPos, copy->dstPtr,
                                                   copy->extent, cudaMemcpyDeviceToDevice});
}

COPY_API(cudaMemcpy3D, cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *copy),
         copy_volume(copy));
BLOCKING_API(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *copy),
             copy_peer_blocking(copy_peer_volume(copy)));
STREAM_API(cudaMemcpy3DPeerAsync, (const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream),
           copy_submit(copy_peer_volume(copy), stream, true));

// ---- Fills ----

static Work fill(CopyEnd to, int value, struct cudaExtent extent) {
    return transfer_fill_work(to, extent, (uint8_t)value, 1);
}

COPY_API(cudaMemset, cudaMemsetAsync, (void *to, int value, size_t bytes),
         fill(rows_at(to, bytes, 1), value, (struct cudaExtent){bytes, 1, 1}));
COPY_API(cudaMemset2D, cudaMemset2DAsync,
         (void *to, size_t pitch, int value, size_t width, size_t height),
         fill(rows_at(to, pitch, height), value, (struct cudaExtent){width, height, 1}));
COPY_API(cudaMemset3D, cudaMemset3DAsync,
         (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
         fill(rows_at(to.ptr, to.pitch, to.ysize), value, extent));
