// From CUDA's descriptions of a texture or a surface to what kernels sample.
#pragma once

#include <texture_types.h>

#include "device/objects/array.h"

// `sampling` is NULL for a surface.
Status texture_describe(const struct cudaResourceDesc *resource,
                        const struct cudaTextureDesc *sampling, Texture *texture);
