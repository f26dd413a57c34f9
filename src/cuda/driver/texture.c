// The driver's texture and surface objects.
#include <string.h>

#include "base/memory.h"
#include "cuda/driver/array.h"
#include "device/calls/textures.h"

// The types of resource have the runtime's numbers.
static Status resource_for_runtime(const CUDA_RESOURCE_DESC *is, struct cudaResourceDesc *to) {
    if (!is) return IS_NULL("the description of the resource");
    *to = (struct cudaResourceDesc){.resType = (enum cudaResourceType)is->resType};
    switch (is->resType) {
    case CU_RESOURCE_TYPE_ARRAY: return PUT(&to->res.array.array, (Array *)is->res.array.hArray);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        return PUT(&to->res.mipmap.mipmap, (Mipmap *)is->res.mipmap.hMipmappedArray);
    case CU_RESOURCE_TYPE_LINEAR:
        to->res.linear.devPtr = pointer_to(is->res.linear.devPtr);
        to->res.linear.sizeInBytes = is->res.linear.sizeInBytes;
        return driver_format_to_channels(is->res.linear.format, is->res.linear.numChannels,
                                         &to->res.linear.desc);
    case CU_RESOURCE_TYPE_PITCH2D:
        to->res.pitch2D.devPtr = pointer_to(is->res.pitch2D.devPtr);
        to->res.pitch2D.width = is->res.pitch2D.width;
        to->res.pitch2D.height = is->res.pitch2D.height;
        to->res.pitch2D.pitchInBytes = is->res.pitch2D.pitchInBytes;
        return driver_format_to_channels(is->res.pitch2D.format, is->res.pitch2D.numChannels,
                                         &to->res.pitch2D.desc);
    default: return UNKNOWN_ENUM("a CUresourcetype", is->resType);
    }
}

static CUDA_RESOURCE_DESC resource_for_driver(const struct cudaResourceDesc *is) {
    CUDA_RESOURCE_DESC to = {.resType = (CUresourcetype)is->resType};
    switch (is->resType) {
    case cudaResourceTypeArray: to.res.array.hArray = (CUarray)is->res.array.array; break;
    case cudaResourceTypeMipmappedArray:
        to.res.mipmap.hMipmappedArray = (CUmipmappedArray)is->res.mipmap.mipmap;
        break;
    case cudaResourceTypeLinear:
        to.res.linear.devPtr = address_of(is->res.linear.devPtr);
        to.res.linear.sizeInBytes = is->res.linear.sizeInBytes;
        to.res.linear.format = driver_format_of(&is->res.linear.desc, &to.res.linear.numChannels);
        break;
    case cudaResourceTypePitch2D:
        to.res.pitch2D.devPtr = address_of(is->res.pitch2D.devPtr);
        to.res.pitch2D.width = is->res.pitch2D.width;
        to.res.pitch2D.height = is->res.pitch2D.height;
        to.res.pitch2D.pitchInBytes = is->res.pitch2D.pitchInBytes;
        to.res.pitch2D.format =
            driver_format_of(&is->res.pitch2D.desc, &to.res.pitch2D.numChannels);
        break;
    }
    return to;
}

// Unless told not to, the driver normalizes all that can be: integers of 8 and 16 bits. It
// accepts a filter for integers, to which none applies.
static struct cudaTextureDesc sampling_for_runtime(const CUDA_TEXTURE_DESC *is,
                                                   const Texture *texels) {
    bool normalizes = !(is->flags & CU_TRSF_READ_AS_INTEGER) && texels->kind != TEXEL_FLOAT &&
                      texels->channel_bytes < 4;
    bool gives_floats = normalizes || texels->kind == TEXEL_FLOAT;
    struct cudaTextureDesc to = {
        .filterMode =
            gives_floats ? (enum cudaTextureFilterMode)is->filterMode : cudaFilterModePoint,
        .readMode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = (is->flags & CU_TRSF_SRGB) != 0,
        .normalizedCoords = (is->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = is->maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)is->mipmapFilterMode,
        .mipmapLevelBias = is->mipmapLevelBias,
        .minMipmapLevelClamp = is->minMipmapLevelClamp,
        .maxMipmapLevelClamp = is->maxMipmapLevelClamp,
        .disableTrilinearOptimization = (is->flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0,
        .seamlessCubemap = (is->flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0};
    memcpy(to.addressMode, is->addressMode, sizeof to.addressMode);
    memcpy(to.borderColor, is->borderColor, sizeof to.borderColor);
    return to;
}

static CUDA_TEXTURE_DESC sampling_for_driver(const struct cudaTextureDesc *is) {
    CUDA_TEXTURE_DESC to = {
        .filterMode = (CUfilter_mode)is->filterMode,
        .flags = (is->readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (is->sRGB ? CU_TRSF_SRGB : 0) |
                 (is->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (is->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (is->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = is->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)is->mipmapFilterMode,
        .mipmapLevelBias = is->mipmapLevelBias,
        .minMipmapLevelClamp = is->minMipmapLevelClamp,
        .maxMipmapLevelClamp = is->maxMipmapLevelClamp};
    memcpy(to.addressMode, is->addressMode, sizeof to.addressMode);
    memcpy(to.borderColor, is->borderColor, sizeof to.borderColor);
    return to;
}

static Status create_driver_texture(unsigned long long *handle, const CUDA_RESOURCE_DESC *of,
                                    const CUDA_TEXTURE_DESC *how, const void *view) {
    if (view) return status_unsupported("a resource view in cuTexObjectCreate");
    struct cudaResourceDesc resource;
    Texture texels;
    TRY(REQUIRE(handle && how) ?: resource_for_runtime(of, &resource));
    TRY(status_recoded(texture_describe(&resource, NULL, &texels), cudaErrorInvalidValue));
    struct cudaTextureDesc sampling = sampling_for_runtime(how, &texels);
    return texture_object_create(&resource, &sampling, handle);
}

static Status create_driver_surface(unsigned long long *handle, const CUDA_RESOURCE_DESC *of) {
    struct cudaResourceDesc resource;
    TRY(NEEDS_PLACE(handle) ?: resource_for_runtime(of, &resource));
    if (resource.resType != cudaResourceTypeArray)
        return INVALID(NULL, "a surface's resource is not an array");
    return texture_object_create(&resource, NULL, handle);
}

#define PUT_OF_OBJECT(...)                                         \
    ({                                                             \
        const TextureObject *object = texture_object_find(handle); \
        REQUIRE(object) ?: PUT(is, __VA_ARGS__);                   \
    })

DRIVER_API(cuTexObjectCreate,
           (unsigned long long *handle, const CUDA_RESOURCE_DESC *of, const CUDA_TEXTURE_DESC *how,
            const void *view),
           create_driver_texture(handle, of, how, view));
DRIVER_API(cuSurfObjectCreate, (unsigned long long *handle, const CUDA_RESOURCE_DESC *of),
           create_driver_surface(handle, of));
DRIVER_API(cuTexObjectDestroy, (uint64_t handle),
           handle ? texture_object_destroy(handle) : STATUS_OK);
DRIVER_API(cuSurfObjectDestroy, (uint64_t handle),
           handle ? texture_object_destroy(handle) : STATUS_OK);
DRIVER_API(cuTexObjectGetResourceDesc, (CUDA_RESOURCE_DESC * is, uint64_t handle),
           PUT_OF_OBJECT(resource_for_driver(&object->resource)));
DRIVER_API(cuSurfObjectGetResourceDesc, (CUDA_RESOURCE_DESC * is, uint64_t handle),
           PUT_OF_OBJECT(resource_for_driver(&object->resource)));
DRIVER_API(cuTexObjectGetTextureDesc, (CUDA_TEXTURE_DESC * is, uint64_t handle),
           PUT_OF_OBJECT(sampling_for_driver(&object->sampling)));
