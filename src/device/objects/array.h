// CUDA arrays: texels row after row, in memory that only copies, textures and surfaces reach.
#pragma once

#include "device/objects/work.h"
#include "soft/texture.h"

typedef struct cudaArray {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // as given: 0 in a dimension that it lacks
    unsigned flags;
    uint64_t address;
    bool is_level; // of a mipmapped array
} Array;

typedef struct cudaMipmappedArray {
    unsigned level_count;
    Array *levels[TEXTURE_MAX_LEVELS];
} Mipmap;

// Sets `kind`, `channels` and `channel_bytes`, or fails for a format that arrays cannot have.
cudaError_t format_describe(const struct cudaChannelFormatDesc *format, Texture *texture);

// 0 if it is not an array.
size_t array_element_bytes(cudaArray_const_t array);
// Its `data` is NULL if it is not an array, or its device has been reset.
TextureLevel array_level(cudaArray_const_t array);
// The end of a copy of `extent` from `at` on, whose width and x are in bytes.
cudaError_t array_end(cudaArray_const_t array, struct cudaPos at, struct cudaExtent extent,
                      CopyEnd *end);
