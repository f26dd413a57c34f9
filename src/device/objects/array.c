// CUDA arrays: making them, and the copies that are particular to them.
#include "device/objects/array.h"

#include "cuda/runtime/copy.h"
#include "cuda/runtime/properties.h"
#include "device/graph/capture.h"
#include "device/handle.h"
#include "device/objects/allocation.h"
#include "device/objects/transfer.h"

enum { CUBE_FACES = 6 };

static size_t at_least_one(size_t size) { return size ? size : 1; }

EXPORT struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                          enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

cudaError_t format_describe(const struct cudaChannelFormatDesc *format, Texture *texture) {
    if (format->f > cudaChannelFormatKindNone)
        return unsupported("normalized, planar or block-compressed channel formats");
    int bits = format->x, channels = format->z || format->w ? 4 : format->y ? 2 : 1;
    if (format->f == cudaChannelFormatKindNone || (bits != 8 && bits != 16 && bits != 32) ||
        (bits == 8 && format->f == cudaChannelFormatKindFloat) ||
        (channels > 1 && format->y != bits) ||
        (channels > 2 && (format->z != bits || format->w != bits)))
        return FAIL(cudaErrorInvalidChannelDescriptor,
                    "use 1, 2 or 4 equal channels of 8, 16 or 32 bits.",
                    "the format has channels of %d, %d, %d and %d bits, of kind %d", format->x,
                    format->y, format->z, format->w, (int)format->f);
    texture->kind = (TexelKind)format->f;
    texture->channels = (uint32_t)channels;
    texture->channel_bytes = (uint32_t)bits / 8;
    return cudaSuccess;
}

static size_t element_bytes(const struct cudaChannelFormatDesc *format) {
    return (size_t)(format->x + format->y + format->z + format->w) / 8;
}

size_t array_element_bytes(cudaArray_const_t array) {
    return handle_is(array, HANDLE_ARRAY) ? element_bytes(&array->format) : 0;
}

TextureLevel array_level(cudaArray_const_t array) {
    if (!handle_check(array, HANDLE_ARRAY)) return (TextureLevel){0};
    return (TextureLevel){.data = soft_host_pointer(array->address, 1),
                          .width = (uint32_t)array->extent.width,
                          .height = (uint32_t)at_least_one(array->extent.height),
                          .depth = (uint32_t)at_least_one(array->extent.depth),
                          .pitch = array->extent.width * element_bytes(&array->format)};
}

// ---- Making and freeing ----

static bool fits(struct cudaExtent extent, int width, int height, int depth) {
    return (extent.width <= (size_t)width && extent.height <= (size_t)height &&
            extent.depth <= (size_t)depth) ||
           FAIL(false, NULL, "the array is %zu by %zu by %zu elements; the limit is %d by %d by %d",
                extent.width, extent.height, extent.depth, width, height, depth);
}

static bool is_valid_shape(struct cudaExtent extent, unsigned flags) {
    bool layered = flags & cudaArrayLayered;
    if (!extent.width || (layered && !extent.depth)) return false;
    if (flags & cudaArrayCubemap && (extent.width != extent.height || extent.depth % CUBE_FACES ||
                                     !extent.depth || (!layered && extent.depth != CUBE_FACES)))
        return false;
    if (layered || flags & cudaArrayCubemap)
        return fits(extent, property(cudaDevAttrMaxTexture2DLayeredWidth),
                    property(cudaDevAttrMaxTexture2DLayeredHeight),
                    property(cudaDevAttrMaxTexture2DLayeredLayers));
    if (extent.depth)
        return extent.height && fits(extent, property(cudaDevAttrMaxTexture3DWidth),
                                     property(cudaDevAttrMaxTexture3DHeight),
                                     property(cudaDevAttrMaxTexture3DDepth));
    return fits(extent, property(cudaDevAttrMaxTexture2DWidth),
                property(cudaDevAttrMaxTexture2DHeight), 0);
}

static cudaError_t create(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                          struct cudaExtent extent, unsigned flags) {
    if (!array || !format) return IS_NULL("the format, or the place for the result,");
    TRY(format_describe(format, &(Texture){0}));
    if (flags & (cudaArraySparse | cudaArrayDeferredMapping))
        return unsupported("sparse or deferred-mapping arrays");
    if (!is_valid_shape(extent, flags))
        return INVALID(NULL, "an array with the flags 0x%x cannot be %zu by %zu by %zu elements",
                       flags, extent.width, extent.height, extent.depth);
    TRY(capture_refuse_unsafe_call());
    size_t texels = extent.width * at_least_one(extent.height) * at_least_one(extent.depth);
    SoftAllocation *memory =
        allocation_new(MEMORY_ARRAY, context_current(), texels * element_bytes(format));
    if (!memory) return cudaErrorMemoryAllocation;
    *array = handle_new(HANDLE_ARRAY, sizeof **array);
    **array = (Array){*format, extent, flags, memory->address, false};
    return cudaSuccess;
}

static cudaError_t release(Array *array) {
    SoftAllocation *memory = allocation_at(pointer_to(array->address));
    handle_forget(array);
    free(array);
    return memory && memory->kind == MEMORY_ARRAY ? allocation_free_blocking(memory) : cudaSuccess;
}

static cudaError_t destroy(Array *array) {
    if (!array) return cudaSuccess;
    return handle_check(array, HANDLE_ARRAY) && !array->is_level ? release(array)
                                                                 : cudaErrorInvalidResourceHandle;
}

static cudaError_t get_info(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                            unsigned *flags, const Array *array) {
    if (!handle_check(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return cudaSuccess;
}

API(cudaMallocArray,
    (cudaArray_t * array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
     unsigned flags),
    create(array, format, (struct cudaExtent){width, height, 0}, flags));
API(cudaMalloc3DArray,
    (cudaArray_t * array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
     unsigned flags),
    create(array, format, extent, flags));
API(cudaFreeArray, (cudaArray_t array), destroy(array));
API(cudaArrayGetInfo,
    (struct cudaChannelFormatDesc * format, struct cudaExtent *extent, unsigned *flags,
     cudaArray_t array),
    get_info(format, extent, flags, array));
API(cudaGetChannelDesc, (struct cudaChannelFormatDesc * format, cudaArray_const_t array),
    format ? get_info(format, NULL, NULL, array) : cudaErrorInvalidValue);

// ---- Mipmaps ----

static cudaError_t destroy_mipmap(Mipmap *mipmap) {
    if (!mipmap) return cudaSuccess;
    if (!handle_check(mipmap, HANDLE_MIPMAP)) return cudaErrorInvalidResourceHandle;
    handle_forget(mipmap);
    cudaError_t result = cudaSuccess;
    for (unsigned i = 0; i < mipmap->level_count; i++) result = release(mipmap->levels[i]);
    free(mipmap);
    return result;
}

// False once no dimension can be halved.
static bool halve(struct cudaExtent *extent, unsigned flags) {
    bool deep = !(flags & (cudaArrayLayered | cudaArrayCubemap)) && extent->depth > 1;
    if (extent->width <= 1 && extent->height <= 1 && !deep) return false;
    if (extent->width > 1) extent->width /= 2;
    if (extent->height > 1) extent->height /= 2;
    if (deep) extent->depth /= 2;
    return true;
}

static cudaError_t create_mipmap(cudaMipmappedArray_t *result,
                                 const struct cudaChannelFormatDesc *format,
                                 struct cudaExtent extent, unsigned levels, unsigned flags) {
    if (!result) return cudaErrorInvalidValue;
    Mipmap *mipmap = handle_new(HANDLE_MIPMAP, sizeof *mipmap);
    do {
        cudaError_t error = create(&mipmap->levels[mipmap->level_count], format, extent, flags);
        if (error) return destroy_mipmap(mipmap), error;
        mipmap->levels[mipmap->level_count++]->is_level = true;
    } while (mipmap->level_count < levels && halve(&extent, flags));
    return PUT(result, mipmap);
}

API(cudaMallocMipmappedArray,
    (cudaMipmappedArray_t * mipmap, const struct cudaChannelFormatDesc *format,
     struct cudaExtent extent, unsigned levels, unsigned flags),
    create_mipmap(mipmap, format, extent, levels, flags));
API(cudaFreeMipmappedArray, (cudaMipmappedArray_t mipmap), destroy_mipmap(mipmap));
API(cudaGetMipmappedArrayLevel,
    (cudaArray_t * array, cudaMipmappedArray_const_t mipmap, unsigned level),
    !handle_check(mipmap, HANDLE_MIPMAP) ? cudaErrorInvalidResourceHandle
    : level < mipmap->level_count
        ? PUT(array, mipmap->levels[level])
        : INVALID(NULL, "there is no level %u: the array has %u", level, mipmap->level_count));

// ---- Copies ----

static bool spans_within(size_t start, size_t length, size_t size) {
    return start <= size && length <= size - start;
}

cudaError_t array_end(cudaArray_const_t array, struct cudaPos at, struct cudaExtent extent,
                      CopyEnd *end) {
    TextureLevel level = array_level(array);
    if (!level.data) return cudaErrorInvalidResourceHandle;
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
    return cudaSuccess;
}

// One end of a copy: a place in an array, or else memory with a pitch.
typedef struct {
    cudaArray_const_t array;
    size_t x, y;
    const void *pointer;
    size_t pitch;
} Side;

// A height of WRAPPING is that of the older functions, which run on from each row to the next.
#define WRAPPING SIZE_MAX

static cudaError_t end_of(Side side, size_t width, size_t height, CopyEnd *end) {
    *end = (CopyEnd){.address = address_of(side.pointer), .pitch = side.pitch, .rows = height};
    bool wraps = height == WRAPPING;
    struct cudaExtent extent = {wraps ? 0 : width, wraps ? 1 : height, 1};
    if (!side.pointer) TRY(array_end(side.array, (struct cudaPos){side.x, side.y, 0}, extent, end));
    if (wraps) end->pitch = width;
    return cudaSuccess;
}

static Work copy(Side to, Side from, size_t width, size_t height, enum cudaMemcpyKind direction) {
    bool to_host = direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyHostToHost;
    bool from_host = direction == cudaMemcpyHostToDevice || direction == cudaMemcpyHostToHost;
    if ((to.array && to_host) || (from.array && from_host))
        return work_invalid(FAIL(cudaErrorInvalidMemcpyDirection,
                                 "correct the direction, or pass cudaMemcpyDefault.",
                                 "the direction puts the array on the host"));
    CopyEnd to_end, from_end;
    cudaError_t error = end_of(to, width, height, &to_end);
    if (error || (error = end_of(from, width, height, &from_end))) return work_invalid(error);
    struct cudaExtent extent = {width, height == WRAPPING ? 1 : height, 1};
    return transfer_copy_work(to_end, from_end, extent, direction);
}

#define IN_ARRAY(array, x, y) ((Side){array, x, y, NULL, 0})
#define IN_MEMORY(pointer, pitch) ((Side){NULL, 0, 0, pointer, pitch})

COPY_API(cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync,
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy(IN_ARRAY(to, x, y), IN_MEMORY(from, pitch), width, height, direction));
COPY_API(cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync,
         (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
          size_t height, enum cudaMemcpyKind direction),
         copy(IN_MEMORY(to, pitch), IN_ARRAY(from, x, y), width, height, direction));
BLOCKING_API(cudaMemcpy2DArrayToArray,
             (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
              size_t width, size_t height, enum cudaMemcpyKind direction),
             copy_submit(copy(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, x, y), width, height,
                              direction),
                         NULL, false));
COPY_API(cudaMemcpyToArray, cudaMemcpyToArrayAsync,
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
          enum cudaMemcpyKind direction),
         copy(IN_ARRAY(to, x, y), IN_MEMORY(from, 0), bytes, WRAPPING, direction));
COPY_API(cudaMemcpyFromArray, cudaMemcpyFromArrayAsync,
         (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
          enum cudaMemcpyKind direction),
         copy(IN_MEMORY(to, 0), IN_ARRAY(from, x, y), bytes, WRAPPING, direction));
BLOCKING_API(cudaMemcpyArrayToArray,
             (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
              size_t bytes, enum cudaMemcpyKind direction),
             copy_submit(copy(IN_ARRAY(to, to_x, to_y), IN_ARRAY(from, x, y), bytes, WRAPPING,
                              direction),
                         NULL, false));
