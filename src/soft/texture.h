// Texture and surface objects: what the device describes, and what kernels sample.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEXTURE_MAX_LEVELS = 18 };

// These two have the values of cudaChannelFormatKind and cudaTextureAddressMode.
typedef enum { TEXEL_SIGNED, TEXEL_UNSIGNED, TEXEL_FLOAT } TexelKind;
typedef enum { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER } AddressMode;

// One level of detail, row after row and then slice after slice.
typedef struct {
    uint8_t *data;                 // where the host can reach the texels
    uint32_t width, height, depth; // at least 1; layers and a cubemap's faces count as depth
    size_t pitch;                  // bytes from one row to the next
    uint64_t address;              // of the texels, for the device
} TextureLevel;

// A surface needs only the members down to `channel_bytes`.
typedef struct {
    TextureLevel levels[TEXTURE_MAX_LEVELS];
    uint32_t level_count;
    TexelKind kind;
    uint32_t channels, channel_bytes;      // 1, 2 or 4 of each
    bool is_buffer;                        // cudaResourceTypeLinear
    uint64_t global_address, global_bytes; // of texels in global memory; 0 for an array
                                           // As in cudaTextureDesc, uncorrected.
    AddressMode address[3];
    bool linear_filter, linear_level_filter, normalized_coordinates, normalized_read, srgb;
    float border[4], level_bias, min_level, max_level;
} Texture;

// Copies the description, and returns its cudaTextureObject_t or cudaSurfaceObject_t: 0 if there
// are too many. The texels must stay mapped while kernels use the handle. All three are
// thread-safe.
uint64_t texture_create(const Texture *texture);
// False if there is no such handle.
bool texture_destroy(uint64_t handle);
const Texture *texture_find(uint64_t handle);
