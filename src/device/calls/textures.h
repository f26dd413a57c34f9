// Calls that make and destroy arrays, mipmaps, and the texture and surface objects over them.
#pragma once

#include "device/objects/texture.h"

// Of `wanted`, the format, the extent and the flags are read.
Status array_create(DeviceCaller *caller, Context *context, Array wanted, Array **array);
Status array_destroy(DeviceCaller *caller, Array *array);
// `wanted` is its largest level. It has fewer levels if they would be smaller than a texel.
Status mipmap_create(DeviceCaller *caller, Context *context, Array wanted, unsigned levels,
                     Mipmap **mipmap);
Status mipmap_destroy(DeviceCaller *caller, Mipmap *mipmap);

// cudaResourceDesc is longer in CUDA 13; this much is common.
#define RESOURCE_BYTES \
    (offsetof(struct cudaResourceDesc, res) + sizeof(((struct cudaResourceDesc *)0)->res.pitch2D))

// How an object was made.
typedef struct {
    uint64_t key; // its handle
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
} TextureObject;

// `sampling` is NULL for a surface.
Status texture_object_create(const struct cudaResourceDesc *resource,
                             const struct cudaTextureDesc *sampling, unsigned long long *handle);
Status texture_object_destroy(uint64_t handle);
// Or NULL. It is good until the next object is made or destroyed.
const TextureObject *texture_object_find(uint64_t handle);
