// The API functions that make texture and surface objects, and tell how one was made.
#include <string.h>

#include "base/vec.h"
#include "cuda/runtime/properties.h"
#include "device/handle.h"
#include "device/objects/array.h"
#include "device/schedule/queue.h"

// cudaResourceDesc is longer in CUDA 13; this much is common.
#define RESOURCE_BYTES \
    (offsetof(struct cudaResourceDesc, res) + sizeof(((struct cudaResourceDesc *)0)->res.pitch2D))

typedef struct {
    uint64_t key;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
} Description;

static Description *objects;

static cudaError_t describe_arrays(Array *const *levels, unsigned count, Texture *texture) {
    for (unsigned i = 0; i < count; i++)
        if (!(texture->levels[i] = array_level(levels[i])).data)
            return cudaErrorInvalidResourceHandle;
    texture->level_count = count;
    return format_describe(&levels[0]->format, texture);
}

// `pitch` is 0 for a buffer, whose `width` is in bytes.
static cudaError_t describe_memory(const void *pointer, const struct cudaChannelFormatDesc *format,
                                   struct cudaExtent size, size_t pitch, Texture *texture) {
    TRY(format_describe(format, texture));
    size_t texel_bytes = texture->channels * texture->channel_bytes;
    if (texture->is_buffer) pitch = size.width, size.width /= texel_bytes;
    int alignment = property(cudaDevAttrTexturePitchAlignment);
    if (!texture->is_buffer && pitch % alignment)
        return INVALID("allocate it with cudaMallocPitch.",
                       "the pitch is %zu bytes, which is not a multiple of %d", pitch, alignment);
    if (!size.width || !size.height || size.width > pitch / texel_bytes ||
        size.width > (size_t)property(cudaDevAttrMaxTexture1DLinearWidth) ||
        size.height > (size_t)property(cudaDevAttrMaxTexture2DLinearHeight) || pitch > UINT32_MAX)
        return INVALID(NULL,
                       "a texture cannot be %zu by %zu texels of %zu bytes, in rows of %zu bytes",
                       size.width, size.height, texel_bytes, pitch);
    uint64_t bytes = (size.height - 1) * pitch + size.width * texel_bytes;
    texture->level_count = 1;
    texture->levels[0] = (TextureLevel){soft_host_pointer(address_of(pointer), bytes),
                                        (uint32_t)size.width, (uint32_t)size.height, 1, pitch};
    return texture->levels[0].data
               ? cudaSuccess
               : INVALID(NULL, "the texture's %s bytes are not all in one allocation of CUDA's",
                         units_count(bytes).text);
}

static cudaError_t describe_resource(const struct cudaResourceDesc *resource, Texture *texture) {
    switch (resource->resType) {
    case cudaResourceTypeArray: return describe_arrays(&resource->res.array.array, 1, texture);
    case cudaResourceTypeMipmappedArray: {
        const Mipmap *mipmap = resource->res.mipmap.mipmap;
        if (!handle_check(mipmap, HANDLE_MIPMAP)) return cudaErrorInvalidResourceHandle;
        return describe_arrays(mipmap->levels, mipmap->level_count, texture);
    }
    case cudaResourceTypeLinear:
        texture->is_buffer = true;
        return describe_memory(resource->res.linear.devPtr, &resource->res.linear.desc,
                               (struct cudaExtent){resource->res.linear.sizeInBytes, 1, 1}, 0,
                               texture);
    case cudaResourceTypePitch2D:
        return describe_memory(
            resource->res.pitch2D.devPtr, &resource->res.pitch2D.desc,
            (struct cudaExtent){resource->res.pitch2D.width, resource->res.pitch2D.height, 1},
            resource->res.pitch2D.pitchInBytes, texture);
    default: return cudaErrorInvalidValue;
    }
}

static cudaError_t describe_sampling(const struct cudaTextureDesc *sampling, Texture *texture) {
    for (int i = 0; i < 3; i++) texture->address[i] = (AddressMode)(sampling->addressMode[i] & 3);
    texture->linear_filter = sampling->filterMode == cudaFilterModeLinear;
    texture->linear_level_filter = sampling->mipmapFilterMode == cudaFilterModeLinear;
    texture->normalized_coordinates = sampling->normalizedCoords;
    texture->normalized_read = sampling->readMode == cudaReadModeNormalizedFloat;
    texture->srgb = sampling->sRGB;
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
    texture->level_bias = sampling->mipmapLevelBias;
    texture->min_level = sampling->minMipmapLevelClamp;
    texture->max_level = sampling->maxMipmapLevelClamp;
    if (texture->normalized_read && texture->channel_bytes == 4)
        return FAIL(
            cudaErrorInvalidNormSetting, "use cudaReadModeElementType.",
            "cudaReadModeNormalizedFloat is for channels of 8 or 16 bits, and these have 32");
    if (texture->linear_filter && texture->kind != TEXEL_FLOAT && !texture->normalized_read)
        return FAIL(cudaErrorInvalidFilterSetting,
                    "use cudaFilterModePoint, or cudaReadModeNormalizedFloat.",
                    "linear filtering gives floats, and the texture is read as integers");
    return cudaSuccess;
}

// `sampling` is NULL for a surface.
static cudaError_t create(unsigned long long *handle, const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *sampling) {
    if (!handle || !resource || (!sampling && resource->resType != cudaResourceTypeArray))
        return cudaErrorInvalidValue;
    Texture texture = {0};
    Description description = {0};
    TRY(describe_resource(resource, &texture));
    if (sampling) {
        TRY(describe_sampling(sampling, &texture));
        description.sampling = *sampling;
    }
    if (!(description.key = *handle = texture_create(&texture)))
        return unsupported("so many texture and surface objects at once");
    memcpy(&description.resource, resource, RESOURCE_BYTES);
    hmputs(objects, description);
    return cudaSuccess;
}

// Kernels that are queued may still use it.
static cudaError_t destroy(uint64_t handle) {
    if (!handle) return cudaSuccess;
    if (!hmdel(objects, handle))
        return INVALID(NULL, "the object has been destroyed, or was never created");
    queues_wait(ALL_DEVICES);
    texture_destroy(handle);
    return cudaSuccess;
}

static cudaError_t get_resource(struct cudaResourceDesc *resource, uint64_t handle) {
    const Description *description = hmgetp_null(objects, handle);
    if (!description || !resource) return cudaErrorInvalidValue;
    memcpy(resource, &description->resource, RESOURCE_BYTES);
    return cudaSuccess;
}

static cudaError_t get_sampling(struct cudaTextureDesc *sampling, uint64_t handle) {
    const Description *description = hmgetp_null(objects, handle);
    return description ? PUT(sampling, description->sampling) : cudaErrorInvalidValue;
}

API(cudaCreateTextureObject,
    (cudaTextureObject_t * handle, const struct cudaResourceDesc *resource,
     const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view),
    view       ? unsupported("a resource view in cudaCreateTextureObject")
    : sampling ? create(handle, resource, sampling)
               : cudaErrorInvalidValue);
API(cudaCreateSurfaceObject,
    (cudaSurfaceObject_t * handle, const struct cudaResourceDesc *resource),
    create(handle, resource, NULL));
API(cudaDestroyTextureObject, (cudaTextureObject_t handle), destroy(handle));
API(cudaDestroySurfaceObject, (cudaSurfaceObject_t handle), destroy(handle));
API(cudaGetTextureObjectResourceDesc,
    (struct cudaResourceDesc * resource, cudaTextureObject_t handle),
    get_resource(resource, handle));
API(cudaGetSurfaceObjectResourceDesc,
    (struct cudaResourceDesc * resource, cudaSurfaceObject_t handle),
    get_resource(resource, handle));
API(cudaGetTextureObjectTextureDesc,
    (struct cudaTextureDesc * sampling, cudaTextureObject_t handle),
    get_sampling(sampling, handle));
