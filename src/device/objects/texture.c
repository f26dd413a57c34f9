// From CUDA's descriptions of a texture or a surface to what kernels sample.
#include "device/objects/texture.h"

#include <string.h>

#include "base/units.h"
#include "device/handle.h"
#include "device/platform.h"

enum { LEAST_ALIGNMENT = 16 };

static Status describe_array_texels(Array *const *levels, unsigned count, Texture *texture) {
    for (unsigned i = 0; i < count; i++) TRY(array_level(levels[i], &texture->levels[i]));
    texture->level_count = count;
    return format_describe(&levels[0]->format, texture);
}

// `pitch` is 0 for a buffer, whose `width` is in bytes.
static Status describe_linear_texels(const void *pointer,
                                     const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent size, size_t pitch, Texture *texture) {
    TRY(format_describe(format, texture));
    size_t texel_bytes = texture->channels * texture->channel_bytes;
    if (texture->is_buffer) pitch = size.width, size.width /= texel_bytes;
    if (address_of(pointer) % LEAST_ALIGNMENT)
        return INVALID("start it at a multiple of the device's textureAlignment.",
                       "the texture's address is not even a multiple of %d", LEAST_ALIGNMENT);
    int alignment = device_property(cudaDevAttrTexturePitchAlignment);
    if (!texture->is_buffer && pitch % alignment)
        return INVALID("allocate it with cudaMallocPitch.",
                       "the pitch is %zu bytes, which is not a multiple of %d", pitch, alignment);
    if (!size.width || !size.height || size.width > pitch / texel_bytes ||
        size.width > (size_t)device_property(cudaDevAttrMaxTexture1DLinearWidth) ||
        size.height > (size_t)device_property(cudaDevAttrMaxTexture2DLinearHeight) ||
        pitch > UINT32_MAX)
        return INVALID(NULL,
                       "a texture cannot be %zu by %zu texels of %zu bytes, in rows of %zu bytes",
                       size.width, size.height, texel_bytes, pitch);
    uint64_t bytes = (size.height - 1) * pitch + size.width * texel_bytes;
    texture->level_count = 1;
    texture->global_address = address_of(pointer);
    texture->global_bytes = bytes;
    texture->levels[0] = (TextureLevel){soft_host_pointer(address_of(pointer), bytes),
                                        (uint32_t)size.width,
                                        (uint32_t)size.height,
                                        1,
                                        pitch,
                                        address_of(pointer)};
    return texture->levels[0].data
               ? STATUS_OK
               : INVALID(NULL, "the texture's %s bytes are not all in one allocation of CUDA's",
                         units_count(bytes).text);
}

static Status describe_resource(const struct cudaResourceDesc *resource, Texture *texture) {
    switch (resource->resType) {
    case cudaResourceTypeArray:
        return describe_array_texels(&resource->res.array.array, 1, texture);
    case cudaResourceTypeMipmappedArray: {
        const Mipmap *mipmap = resource->res.mipmap.mipmap;
        TRY(handle_check(mipmap, HANDLE_MIPMAP));
        return describe_array_texels(mipmap->levels, mipmap->level_count, texture);
    }
    case cudaResourceTypeLinear:
        texture->is_buffer = true;
        return describe_linear_texels(resource->res.linear.devPtr, &resource->res.linear.desc,
                                      (struct cudaExtent){resource->res.linear.sizeInBytes, 1, 1},
                                      0, texture);
    case cudaResourceTypePitch2D:
        return describe_linear_texels(
            resource->res.pitch2D.devPtr, &resource->res.pitch2D.desc,
            (struct cudaExtent){resource->res.pitch2D.width, resource->res.pitch2D.height, 1},
            resource->res.pitch2D.pitchInBytes, texture);
    default: return FAILED(cudaErrorInvalidValue);
    }
}

static Status describe_sampling(const struct cudaTextureDesc *sampling, Texture *texture) {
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
    return STATUS_OK;
}

Status texture_describe(const struct cudaResourceDesc *resource,
                        const struct cudaTextureDesc *sampling, Texture *texture) {
    *texture = (Texture){0};
    TRY(describe_resource(resource, texture));
    return sampling ? describe_sampling(sampling, texture) : STATUS_OK;
}
