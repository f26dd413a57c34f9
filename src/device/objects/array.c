// The formats and shapes of CUDA arrays.
#include "device/objects/array.h"

#include "device/handle.h"
#include "device/platform.h"

enum { CUBE_FACES = 6 };

static size_t at_least_one(size_t size) { return size ? size : 1; }

Status format_describe(const struct cudaChannelFormatDesc *format, Texture *texture) {
    if (format->f > cudaChannelFormatKindNone)
        return status_unsupported("normalized, planar or block-compressed channel formats");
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
    return STATUS_OK;
}

static size_t format_bytes(const struct cudaChannelFormatDesc *format) {
    return (size_t)(format->x + format->y + format->z + format->w) / 8;
}

size_t array_element_bytes(const Array *array) {
    return handle_is(array, HANDLE_ARRAY) ? format_bytes(&array->format) : 0;
}

Status array_level(const Array *array, TextureLevel *level) {
    TRY(handle_check(array, HANDLE_ARRAY));
    *level = (TextureLevel){.data = soft_host_pointer(array->address, 1),
                            .width = (uint32_t)array->extent.width,
                            .height = (uint32_t)at_least_one(array->extent.height),
                            .depth = (uint32_t)at_least_one(array->extent.depth),
                            .pitch = array->extent.width * format_bytes(&array->format),
                            .address = array->address};
    return level->data ? STATUS_OK : FAILED(cudaErrorInvalidResourceHandle);
}

static bool suits_its_flags(struct cudaExtent extent, unsigned flags) {
    bool layered = flags & cudaArrayLayered;
    if (!extent.width || (layered && !extent.depth)) return false;
    if (flags & cudaArrayCubemap)
        return extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0 &&
               (layered || extent.depth == CUBE_FACES);
    return layered || !extent.depth || extent.height;
}

static Status check_extent(struct cudaExtent extent, int width, int height, int depth) {
    if (extent.width <= (size_t)width && extent.height <= (size_t)height &&
        extent.depth <= (size_t)depth)
        return STATUS_OK;
    return INVALID(NULL, "the array is %zu by %zu by %zu elements; the limit is %d by %d by %d",
                   extent.width, extent.height, extent.depth, width, height, depth);
}

static Status check_array_shape(struct cudaExtent extent, unsigned flags) {
    if (!suits_its_flags(extent, flags))
        return INVALID(NULL, "an array with the flags 0x%x cannot be %zu by %zu by %zu elements",
                       flags, extent.width, extent.height, extent.depth);
    if (flags & (cudaArrayLayered | cudaArrayCubemap))
        return check_extent(extent, device_property(cudaDevAttrMaxTexture2DLayeredWidth),
                            device_property(cudaDevAttrMaxTexture2DLayeredHeight),
                            device_property(cudaDevAttrMaxTexture2DLayeredLayers));
    if (extent.depth)
        return check_extent(extent, device_property(cudaDevAttrMaxTexture3DWidth),
                            device_property(cudaDevAttrMaxTexture3DHeight),
                            device_property(cudaDevAttrMaxTexture3DDepth));
    return check_extent(extent, device_property(cudaDevAttrMaxTexture2DWidth),
                        device_property(cudaDevAttrMaxTexture2DHeight), 0);
}

Status array_measure(const Array *wanted, size_t *bytes) {
    struct cudaExtent extent = wanted->extent;
    TRY(format_describe(&wanted->format, &(Texture){0}));
    if (wanted->flags & (cudaArraySparse | cudaArrayDeferredMapping))
        return status_unsupported("sparse or deferred-mapping arrays");
    TRY(check_array_shape(extent, wanted->flags));
    *bytes = extent.width * at_least_one(extent.height) * at_least_one(extent.depth) *
             format_bytes(&wanted->format);
    return STATUS_OK;
}

Array *array_new(const Array *wanted, const SoftAllocation *memory) {
    Array *array = handle_new(HANDLE_ARRAY, sizeof *array);
    *array = *wanted;
    array->address = memory->address;
    return array;
}

bool array_halve(Array *level) {
    struct cudaExtent *extent = &level->extent;
    bool deep = !(level->flags & (cudaArrayLayered | cudaArrayCubemap)) && extent->depth > 1;
    if (extent->width <= 1 && extent->height <= 1 && !deep) return false;
    if (extent->width > 1) extent->width /= 2;
    if (extent->height > 1) extent->height /= 2;
    if (deep) extent->depth /= 2;
    return true;
}

Status mipmap_level(const Mipmap *mipmap, unsigned level, Array **array) {
    TRY(handle_check(mipmap, HANDLE_MIPMAP));
    if (level >= mipmap->level_count)
        return INVALID(NULL, "there is no level %u: the array has %u", level, mipmap->level_count);
    *array = mipmap->levels[level];
    return STATUS_OK;
}
