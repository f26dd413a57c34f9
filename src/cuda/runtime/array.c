// The API functions for CUDA arrays: making them, and the copies that are particular to them.
#include "cuda/common/copy.h"
#include "device/calls/textures.h"

EXPORT struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                          enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static Status create_array(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                           struct cudaExtent extent, unsigned flags) {
    if (!array || !format) return IS_NULL("the format, or the place for the result,");
    return array_create(thread_caller(), thread_context(), (Array){*format, extent, .flags = flags},
                        array);
}

static Status create_mipmap(cudaMipmappedArray_t *mipmap,
                            const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                            unsigned levels, unsigned flags) {
    if (!mipmap || !format) return IS_NULL("the format, or the place for the result,");
    return mipmap_create(thread_caller(), thread_context(),
                         (Array){*format, extent, .flags = flags}, levels, mipmap);
}

static Status get_array_info(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, const Array *array) {
    TRY(handle_check(array, HANDLE_ARRAY));
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return STATUS_OK;
}

API(cudaMallocArray,
    (cudaArray_t * array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
     unsigned flags),
    create_array(array, format, (struct cudaExtent){width, height, 0}, flags));
API(cudaMalloc3DArray,
    (cudaArray_t * array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
     unsigned flags),
    create_array(array, format, extent, flags));
API(cudaFreeArray, (cudaArray_t array), array ? array_destroy(thread_caller(), array) : STATUS_OK);
API(cudaArrayGetInfo,
    (struct cudaChannelFormatDesc * format, struct cudaExtent *extent, unsigned *flags,
     cudaArray_t array),
    get_array_info(format, extent, flags, array));
API(cudaGetChannelDesc, (struct cudaChannelFormatDesc * format, cudaArray_const_t array),
    format ? get_array_info(format, NULL, NULL, array) : FAILED(cudaErrorInvalidValue));

API(cudaMallocMipmappedArray,
    (cudaMipmappedArray_t * mipmap, const struct cudaChannelFormatDesc *format,
     struct cudaExtent extent, unsigned levels, unsigned flags),
    create_mipmap(mipmap, format, extent, levels, flags));
API(cudaFreeMipmappedArray, (cudaMipmappedArray_t mipmap),
    mipmap ? mipmap_destroy(thread_caller(), mipmap) : STATUS_OK);
API(cudaGetMipmappedArrayLevel,
    (cudaArray_t * array, cudaMipmappedArray_const_t mipmap, unsigned level),
    NEEDS_PLACE(array) ?: mipmap_level(mipmap, level, array));

// ---- Copies ----

// One end of a copy: a place in an array, or else memory with a pitch.
typedef struct {
    cudaArray_const_t array;
    size_t x, y;
    const void *pointer;
    size_t pitch;
} ArrayCopySide;

// A height of WRAPPING is that of the older functions, which run on from each row to the next.
#define WRAPPING SIZE_MAX

static Status describe_array_copy_end(ArrayCopySide side, size_t width, size_t height,
                                      CopyEnd *end) {
    *end = (CopyEnd){.address = address_of(side.pointer), .pitch = side.pitch, .rows = height};
    bool wraps = height == WRAPPING;
    struct cudaExtent extent = {wraps ? 0 : width, wraps ? 1 : height, 1};
    if (!side.pointer)
        TRY(transfer_end_in_array(side.array, (struct cudaPos){side.x, side.y, 0}, extent, end));
    if (wraps) end->pitch = width;
    return STATUS_OK;
}

static Status copy_with_array(ArrayCopySide to, ArrayCopySide from, size_t width, size_t height,
                              enum cudaMemcpyKind direction, DeviceWork *work) {
    bool to_host = direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyHostToHost;
    bool from_host = direction == cudaMemcpyHostToDevice || direction == cudaMemcpyHostToHost;
    if ((to.array && to_host) || (from.array && from_host))
        return FAIL(cudaErrorInvalidMemcpyDirection,
                    "correct the direction, or pass cudaMemcpyDefault.",
                    "the direction puts the array on the host");
    CopyEnd to_end, from_end;
    TRY(describe_array_copy_end(to, width, height, &to_end));
    TRY(describe_array_copy_end(from, width, height, &from_end));
    struct cudaExtent extent = {width, height == WRAPPING ? 1 : height, 1};
    return transfer_describe_copy(to_end, from_end, extent, direction, work);
}

#define IN_ARRAY(array, x, y) ((ArrayCopySide){array, x, y, NULL, 0})
#define IN_MEMORY(pointer, pitch) ((ArrayCopySide){NULL, 0, 0, pointer, pitch})

COPY_API(cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync,
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy_with_array(IN_ARRAY(to, x, y), IN_MEMORY(from, pitch), width, height, direction,
                         &work));
COPY_API(cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync,
         (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy_with_array(IN_MEMORY(to, pitch), IN_ARRAY(from, x, y), width, height, direction,
                         &work));
BLOCKING_API(cudaMemcpy2DArrayToArray,
             (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
              size_t width, size_t height, enum cudaMemcpyKind direction),
             SUBMIT_COPY(NULL, false,
                         copy_with_array(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, x, y), width,
                                         height, direction, &work)));
COPY_API(cudaMemcpyToArray, cudaMemcpyToArrayAsync,
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
          enum cudaMemcpyKind direction),
         copy_with_array(IN_ARRAY(to, x, y), IN_MEMORY(from, 0), bytes, WRAPPING, direction,
                         &work));
COPY_API(cudaMemcpyFromArray, cudaMemcpyFromArrayAsync,
         (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
          enum cudaMemcpyKind direction),
         copy_with_array(IN_MEMORY(to, 0), IN_ARRAY(from, x, y), bytes, WRAPPING, direction,
                         &work));
BLOCKING_API(cudaMemcpyArrayToArray,
             (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
              size_t bytes, enum cudaMemcpyKind direction),
             SUBMIT_COPY(NULL, false,
                         copy_with_array(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, x, y), bytes,
                                         WRAPPING, direction, &work)));
