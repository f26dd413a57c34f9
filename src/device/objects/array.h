// CUDA arrays: texels row after row, in memory that only copies, textures and surfaces reach.
#pragma once

#include "device/objects/allocation.h"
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
Status format_describe(const struct cudaChannelFormatDesc *format, Texture *texture);

// Fails unless an array can be like that, and else gives its size.
Status array_measure(const Array *wanted, size_t *bytes);
// The array in that memory, which is as large as array_measure says.
Array *array_new(const Array *wanted, const SoftAllocation *memory);
// Makes it the next smaller level of a mipmap. False once no dimension can be halved.
bool array_halve(Array *level);
Status mipmap_level(const Mipmap *mipmap, unsigned level, Array **array);

// 0 if it is not an array.
size_t array_element_bytes(const Array *array);
// Fails if it is not an array, or its context has been reset.
Status array_level(const Array *array, TextureLevel *level);
