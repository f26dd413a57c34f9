// The copy and memset functions of the API.
#include "cuda/common/copy.h"

#include "base/units.h"
#include "cuda/common/registration.h"
#include "device/calls/streams.h"

Status copy_submit(const DeviceWork *work, cudaStream_t stream, bool async) {
    return IN_STREAM(stream, stream_submit_transfer(thread_caller(), queue, *work, async));
}

static Status copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t width, size_t height, enum cudaMemcpyKind direction,
                        DeviceWork *work) {
    return transfer_describe_copy(transfer_rows_at(to, to_pitch, height),
                                  transfer_rows_at(from, from_pitch, height),
                                  (struct cudaExtent){width, height, 1}, direction, work);
}

Status copy_linear(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction,
                   DeviceWork *work) {
    return copy_rows(to, bytes, from, bytes, bytes, 1, direction, work);
}

static Status copy_peer(void *to, int to_device, const void *from, int from_device, size_t bytes,
                        DeviceWork *work) {
    TRY(device_check(to_device) ?: device_check(from_device));
    return copy_linear(to, from, bytes, cudaMemcpyDeviceToDevice, work);
}

COPY_API(cudaMemcpy, cudaMemcpyAsync,
         (void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction),
         copy_linear(to, from, bytes, direction, &work));
COPY_API(cudaMemcpy2D, cudaMemcpy2DAsync,
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy_rows(to, to_pitch, from, from_pitch, width, height, direction, &work));
API(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes),
    SUBMIT_PEER_COPY(copy_peer(to, to_device, from, from_device, bytes, &work)));
API(cudaMemcpyPeerAsync,
    (void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream),
    SUBMIT_COPY(stream, true, copy_peer(to, to_device, from, from_device, bytes, &work)));

// ---- Symbols ----

static Status place_in_symbol(const void *symbol, size_t bytes, size_t offset, void **place) {
    SoftAllocation *variable;
    TRY(registered_variable(symbol, &variable));
    if (offset > variable->bytes || bytes > variable->bytes - offset)
        return INVALID(
            "make the size and the variable agree; the size and the offset are in bytes.",
            "%s bytes from offset %s do not fit in %s", units_count(bytes).text,
            units_count(offset).text, allocation_name(variable).text);
    return PUT(place, pointer_to(variable->address + offset));
}

Status copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                      enum cudaMemcpyKind direction, DeviceWork *work) {
    void *to;
    TRY(place_in_symbol(symbol, bytes, offset, &to));
    if (direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyHostToHost)
        return FAIL(cudaErrorInvalidMemcpyDirection, "leave the direction out.",
                    "the direction ends on the host, but the destination is a device's variable");
    return copy_linear(to, from, bytes, direction, work);
}

Status copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                        enum cudaMemcpyKind direction, DeviceWork *work) {
    void *from;
    TRY(place_in_symbol(symbol, bytes, offset, &from));
    if (direction == cudaMemcpyHostToDevice || direction == cudaMemcpyHostToHost)
        return FAIL(cudaErrorInvalidMemcpyDirection, "leave the direction out.",
                    "the direction starts on the host, but the source is a device's variable");
    return copy_linear(to, from, bytes, direction, work);
}

static Status get_symbol_size(size_t *bytes, const void *symbol) {
    SoftAllocation *variable;
    TRY(registered_variable(symbol, &variable));
    return PUT(bytes, variable->bytes);
}

COPY_API(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
         (const void *symbol, const void *from, size_t bytes, size_t offset,
          enum cudaMemcpyKind direction),
         copy_to_symbol(symbol, from, bytes, offset, direction, &work));
COPY_API(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
         (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction),
         copy_from_symbol(to, symbol, bytes, offset, direction, &work));
API(cudaGetSymbolAddress, (void **pointer, const void *symbol),
    place_in_symbol(symbol, 0, 0, pointer));
API(cudaGetSymbolSize, (size_t * bytes, const void *symbol), get_symbol_size(bytes, symbol));

// ---- Volumes: where an array takes part, widths and its own x are in its elements ----

static const char KEEP_INSIDE[] = "keep the position plus the extent inside the object.";

Status copy_describe_volume_end(cudaArray_const_t array, struct cudaPitchedPtr pitched,
                                struct cudaPos at, struct cudaExtent extent, CopyEnd *end,
                                const char *role) {
    if (!array == !pitched.ptr)
        return INVALID("clear the struct first, and set one of the two.", "the %s has %s", role,
                       array ? "both an array and a pointer" : "neither an array nor a pointer");
    if (array) return transfer_end_in_array(array, at, extent, end);
    *end = transfer_rows_at(pitched.ptr, pitched.pitch, pitched.ysize);
    end->at = at;
    bool one_row = extent.height <= 1 && extent.depth <= 1, empty = extent_is_empty(extent);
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
    return STATUS_OK;
}

Status copy_volume(const struct cudaMemcpy3DParms *copy, DeviceWork *work) {
    if (!copy) return IS_NULL("the description of the copy");
    size_t from_bytes = array_element_bytes(copy->srcArray),
           to_bytes = array_element_bytes(copy->dstArray);
    if (from_bytes && to_bytes && from_bytes != to_bytes)
        return INVALID(NULL, "the arrays have elements of %zu and of %zu bytes", from_bytes,
                       to_bytes);
    struct cudaExtent extent = copy->extent;
    if (from_bytes || to_bytes) extent.width *= from_bytes ? from_bytes : to_bytes;
    CopyEnd to, from;
    struct cudaPos to_at = copy->dstPos, from_at = copy->srcPos;
    to_at.x *= to_bytes ?: 1, from_at.x *= from_bytes ?: 1;
    TRY(copy_describe_volume_end(copy->dstArray, copy->dstPtr, to_at, extent, &to, "destination"));
    TRY(copy_describe_volume_end(copy->srcArray, copy->srcPtr, from_at, extent, &from, "source"));
    return transfer_describe_copy(to, from, extent, copy->kind, work);
}

static Status copy_peer_volume(const struct cudaMemcpy3DPeerParms *copy, DeviceWork *work) {
    TRY(REQUIRE(copy));
    TRY(device_check(copy->srcDevice) ?: device_check(copy->dstDevice));
    return copy_volume(&(struct cudaMemcpy3DParms){copy->srcArray, copy->srcPos, copy->srcPtr,
                                                   copy->dstArray, copy->dstPos, copy->dstPtr,
                                                   copy->extent, cudaMemcpyDeviceToDevice},
                       work);
}

COPY_API(cudaMemcpy3D, cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *copy),
         copy_volume(copy, &work));
BLOCKING_API(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *copy),
             SUBMIT_PEER_COPY(copy_peer_volume(copy, &work)));
STREAM_API(cudaMemcpy3DPeerAsync, (const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream),
           SUBMIT_COPY(stream, true, copy_peer_volume(copy, &work)));

// ---- Fills ----

static Status fill_bytes(void *to, size_t pitch, size_t rows, int value, struct cudaExtent extent,
                         DeviceWork *work) {
    return transfer_describe_fill(transfer_rows_at(to, pitch, rows), extent, (uint8_t)value, 1,
                                  work);
}

COPY_API(cudaMemset, cudaMemsetAsync, (void *to, int value, size_t bytes),
         fill_bytes(to, bytes, 1, value, (struct cudaExtent){bytes, 1, 1}, &work));
COPY_API(cudaMemset2D, cudaMemset2DAsync,
         (void *to, size_t pitch, int value, size_t width, size_t height),
         fill_bytes(to, pitch, height, value, (struct cudaExtent){width, height, 1}, &work));
COPY_API(cudaMemset3D, cudaMemset3DAsync,
         (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
         fill_bytes(to.ptr, to.pitch, to.ysize, value, extent, &work));
