// The driver's copies and fills.
#include "cuda/driver/copy.h"

#define LINEAR_COPY_API(name, async_name, direction)                              \
    DRIVER_COPY_API(name, async_name, (void *to, const void *from, size_t bytes), \
                    thread_check_any_context() ?: copy_linear(to, from, bytes, direction, &work))

LINEAR_COPY_API(cuMemcpy, cuMemcpyAsync, cudaMemcpyDefault);
LINEAR_COPY_API(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, cudaMemcpyHostToDevice);
LINEAR_COPY_API(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, cudaMemcpyDeviceToHost);
LINEAR_COPY_API(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, cudaMemcpyDeviceToDevice);

// A context may be left out, since an address tells its own.
static Status check_peer_contexts(const Context *to, const Context *from) {
    return (to ? handle_check(to, HANDLE_CONTEXT) : STATUS_OK)
               ?: from ? handle_check(from, HANDLE_CONTEXT)
                       : STATUS_OK;
}

#define PEERS void *to, Context *to_context, const void *from, Context *from_context, size_t bytes
#define PEER_COPY                                 \
    check_peer_contexts(to_context, from_context) \
        ?: copy_linear(to, from, bytes, cudaMemcpyDeviceToDevice, &work)
DRIVER_BLOCKING_API(cuMemcpyPeer, (PEERS), SUBMIT_PEER_COPY(PEER_COPY));
DRIVER_STREAM_API(cuMemcpyPeerAsync, (PEERS, cudaStream_t stream),
                  SUBMIT_COPY(stream, true, PEER_COPY));

// ---- Rows and slices ----

typedef struct {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t pitch, rows;
    struct cudaPos at;
} DriverCopySide;

static Status describe_side(DriverCopySide side, struct cudaExtent extent, CopyEnd *end,
                            const char *role) {
    if (side.type < CU_MEMORYTYPE_HOST || side.type > CU_MEMORYTYPE_UNIFIED)
        return UNKNOWN_ENUM("a CUmemorytype", side.type);
    bool is_array = side.type == CU_MEMORYTYPE_ARRAY;
    void *pointer = is_array                          ? NULL
                    : side.type == CU_MEMORYTYPE_HOST ? (void *)side.host
                                                      : pointer_to(side.device);
    if (side.type == CU_MEMORYTYPE_DEVICE && pointer && !soft_find(side.device) &&
        !soft_is_device_address(side.device))
        return INVALID("correct the pointer, or the memory type.",
                       "the %s is said to be device memory, and is the host's", role);
    // A pitch or a height of 0 is that of the copy.
    struct cudaPitchedPtr pitched = {pointer, side.pitch ?: side.at.x + extent.width, extent.width,
                                     side.rows ?: side.at.y + extent.height};
    return copy_describe_volume_end(is_array ? (cudaArray_const_t)side.array : NULL, pitched,
                                    side.at, extent, end, role);
}

static Status copy_between_sides(DriverCopySide to, DriverCopySide from, struct cudaExtent extent,
                                 DeviceWork *work) {
    if (extent_is_empty(extent)) return PUT(work, (DeviceWork){.kind = WORK_NOTHING});
    CopyEnd to_end, from_end;
    TRY(describe_side(to, extent, &to_end, "destination")
            ?: describe_side(from, extent, &from_end, "source"));
    return transfer_describe_copy(to_end, from_end, extent, cudaMemcpyDefault, work);
}

#define SIDE(end, rows, z)                   \
    ((DriverCopySide){copy->end##MemoryType, \
                      copy->end##Host,       \
                      copy->end##Device,     \
                      copy->end##Array,      \
                      copy->end##Pitch,      \
                      rows,                  \
                      {copy->end##XInBytes, copy->end##Y, z}})

static Status copy_area(const CUDA_MEMCPY2D *copy, DeviceWork *work) {
    if (!copy) return IS_NULL("the description of the copy");
    return copy_between_sides(SIDE(dst, 0, 0), SIDE(src, 0, 0),
                              (struct cudaExtent){copy->WidthInBytes, copy->Height, 1}, work);
}

Status driver_copy_volume(const CUDA_MEMCPY3D *copy, DeviceWork *work) {
    if (!copy) return IS_NULL("the description of the copy");
    return copy_between_sides(
        SIDE(dst, copy->dstHeight, copy->dstZ), SIDE(src, copy->srcHeight, copy->srcZ),
        (struct cudaExtent){copy->WidthInBytes, copy->Height, copy->Depth}, work);
}

DRIVER_COPY_API(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy),
                copy_area(copy, &work));
DRIVER_BLOCKING_API(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *copy),
                    SUBMIT_COPY(NULL, false, copy_area(copy, &work)));
DRIVER_COPY_API(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy),
                driver_copy_volume(copy, &work));
// Their struct has the contexts where the other has reserved members.
DRIVER_BLOCKING_API(cuMemcpy3DPeer, (const CUDA_MEMCPY3D *copy),
                    SUBMIT_PEER_COPY(driver_copy_volume(copy, &work)));
DRIVER_STREAM_API(cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D *copy, cudaStream_t stream),
                  SUBMIT_COPY(stream, true, driver_copy_volume(copy, &work)));

// ---- Fills, whose widths are in elements ----

static Status fill_elements(void *to, size_t pitch, uint32_t value, uint32_t element, size_t width,
                            size_t height, DeviceWork *work) {
    if (width &&
        (address_of(to) % element || (height > 1 && pitch % element) || width > SIZE_MAX / element))
        return INVALID(NULL,
                       "the address, the pitch or the count does not suit elements of %u bytes",
                       element);
    struct cudaExtent extent = {width * element, height, 1};
    return transfer_describe_fill(transfer_rows_at(to, height > 1 ? pitch : extent.width, height),
                                  extent, value, element, work);
}

#define FILL_API(bits)                                                                           \
    DRIVER_COPY_API(cuMemsetD##bits##_v2, cuMemsetD##bits##Async,                                \
                    (void *to, uint##bits##_t value, size_t count),                              \
                    fill_elements(to, 0, value, sizeof value, count, 1, &work));                 \
    DRIVER_COPY_API(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                            \
                    (void *to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
                    fill_elements(to, pitch, value, sizeof value, width, height, &work))

FILL_API(8);
FILL_API(16);
FILL_API(32);
