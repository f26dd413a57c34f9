// The formats of texels: reading one for each lane, and rounding a blend of them.
//
// The rules were fitted to an H200's results.
#pragma once

#include "soft/ops/formula.h"
#include "soft/ops/reals.h"
#include "soft/texture.h"

enum { TEXEL_CHANNELS = 4 };
// The weights of a blend are whole numbers that sum to this.
enum { FULL_WEIGHT = 256 };

// A texel for each lane. One that is `outside` is the border, and has the offset 0.
typedef struct {
    LANES_ALIGNED uint64_t offsets[WARP_LANES];
    const uint8_t *data;
    Mask outside;
} Texels;

static inline bool texels_read_as_floats(const Texture *texture) {
    return texture->kind == TEXEL_FLOAT || (texture->normalized_read && texture->channel_bytes < 4);
}

// Extended by their sign, if they have one.
static inline void texels_load(const Texture *texture, const Texels *texels, unsigned channel,
                               uint32_t *restrict bits) {
    const uint8_t *first = texels->data + channel * texture->channel_bytes;
    const uint64_t *offsets = texels->offsets;
    if (texture->channel_bytes == 4) {
#pragma GCC unroll 8
        ALL_LANES_DO(lane) memcpy(&bits[lane], first + offsets[lane], 4);
        return;
    }
    if (texture->channel_bytes == 2) {
        ALL_LANES_DO(lane) bits[lane] = *(const uint16_t *)(first + offsets[lane]);
    } else {
        ALL_LANES_DO(lane) bits[lane] = first[offsets[lane]];
    }
    uint32_t sign = texture->kind == TEXEL_SIGNED ? 1U << (8 * texture->channel_bytes - 1) : 0;
    ALL_LANES_DO(lane) bits[lane] = (bits[lane] ^ sign) - sign;
}

static inline void texels_normalize(const Texture *texture, const uint32_t *bits, unsigned channel,
                                    double *restrict values) {
    bool is_signed = texture->kind == TEXEL_SIGNED, is_byte = texture->channel_bytes == 1;
    // A signed format has one value below -1. Of bytes, it is cut off only after a blend.
    double top = (1 << (8 * texture->channel_bytes - is_signed)) - 1, least = is_byte ? -2 : -1;
    ALL_LANES_DO(lane) {
        double value = (int32_t)bits[lane] / top;
        values[lane] = value < least ? least : value;
    }
    if (!texture->srgb || is_signed || !is_byte || channel == 3) return;
    ALL_LANES_DO(lane) {
        double value = values[lane];
        values[lane] = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    }
}

// Of a texture that reads as floats.
static inline void texels_values(const Texture *texture, const Texels *texels, unsigned channel,
                                 double *restrict values) {
    LANES_ALIGNED uint32_t bits[WARP_LANES];
    texels_load(texture, texels, channel, bits);
    if (texture->kind != TEXEL_FLOAT) {
        texels_normalize(texture, bits, channel, values);
    } else if (texture->channel_bytes == 4) {
        ALL_LANES_DO(lane) values[lane] = bits_float(bits[lane]);
    } else {
        const FloatFormat half = format_of_type(PTX_F16);
        ALL_LANES_DO(lane) values[lane] = format_decode(&half, bits[lane]);
    }
    EACH_LANE(lane, texels->outside) values[lane] = texture->border[channel];
}

// What a kernel gets of them with no filter.
static inline void texels_read(const Texture *texture, const Texels *texels, unsigned channel,
                               uint32_t *restrict bits) {
    if (channel >= texture->channels) {
        ALL_LANES_DO(lane) bits[lane] = 0;
        return;
    }
    if (texture->channel_bytes == 4 || !texels_read_as_floats(texture)) {
        texels_load(texture, texels, channel, bits);
    } else {
        LANES_ALIGNED double values[WARP_LANES];
        double least = texture->kind == TEXEL_SIGNED ? -1 : -INFINITY;
        texels_values(texture, texels, channel, values);
        ALL_LANES_DO(lane) {
            bits[lane] = float_bits((float)(values[lane] < least ? least : values[lane]));
        }
    }
    EACH_LANE(lane, texels->outside) bits[lane] = float_bits(texture->border[channel]);
}

// Signed bytes are blended as they are, and the sum is then stretched to 16 bits.
LANES_INLINE float stretch_signed_bytes(double value) {
    int32_t sum = (int32_t)rint((fabs(value) < 2 ? value : 0) * (INT8_MAX * FULL_WEIGHT));
    float stretched = (float)(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3)) / INT16_MAX;
    return stretched < -1 ? -1 : stretched;
}

// A blend keeps only the precision of a float's format, or 16 bits of an integer's. Ties go away
// from zero, or up.
static inline void texels_round(const Texture *texture, const double *sums,
                                uint32_t *restrict bits) {
    const double nudge = 1 + 0x1p-40,
                 steps = texture->kind == TEXEL_SIGNED ? INT16_MAX : UINT16_MAX;
    if (texture->kind == TEXEL_FLOAT && texture->channel_bytes == 4) {
        ALL_LANES_DO(lane) bits[lane] = float_bits((float)(sums[lane] * nudge));
    } else if (texture->kind == TEXEL_FLOAT) {
        const FloatFormat half = format_of_type(PTX_F16);
        ALL_LANES_DO(lane) {
            uint64_t rounded = format_encode(&half, sums[lane] * nudge, half.infinity);
            bits[lane] = float_bits((float)format_decode(&half, rounded));
        }
    } else if (texture->kind == TEXEL_SIGNED && texture->channel_bytes == 1) {
        ALL_LANES_DO(lane) bits[lane] = float_bits(stretch_signed_bytes(sums[lane]));
    } else {
        ALL_LANES_DO(lane) {
            bits[lane] = float_bits((float)(floor(sums[lane] * steps + (0.5 + 0x1p-20)) / steps));
        }
    }
}
