// Reads a texture for all lanes of a warp, as the hardware's texture unit does.
#pragma once

#include "soft/ops/texels.h"

// Where to sample. Lanes that are not wanted may hold anything.
typedef struct {
    LANES_ALIGNED float at[3][WARP_LANES];
    uint32_t slice[WARP_LANES]; // with fewer than 3 axes: the layer, or a cubemap's face
    unsigned axes;              // 1 to 3
    bool normalized;            // `at` runs from 0 to 1
    // If the launch has an observer, which is to hear of the texels of these lanes; else NULL.
    Warp *observed;
    const Op *op;
    Mask wanted;
} Positions;

// The bits of each channel: floats, unless the texture reads as integers.
typedef struct {
    LANES_ALIGNED uint32_t channels[TEXEL_CHANNELS][WARP_LANES];
} Samples;

// The texels at whole coordinates, whose bits `at` holds, or zeros.
void PER_ISA(sampler_fetch)(const Texture *texture, const Positions *positions, Samples *samples);
// `levels` has each lane's level of detail.
void PER_ISA(sampler_sample)(const Texture *texture, const Positions *positions,
                             const float *levels, Samples *samples);
// One channel of the four texels that a linear filter would use.
void PER_ISA(sampler_gather)(const Texture *texture, const Positions *positions, unsigned channel,
                             Samples *samples);
