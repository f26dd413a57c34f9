// Texture addressing and filtering.
//
// The rules were fitted to an H200's results: coordinates have 8 bits of fraction, and the weights
// of a filter are whole 256ths that sum to one.
#include <stdlib.h>

#include "soft/ops/sampler.h"

#include "soft/ops/geometry.h"

enum { OUTSIDE = -1 };
typedef int32_t LaneNumbers[WARP_LANES];

// ---- Addressing ----

// The two texels along an axis between which each position lies, and the weight of the second.
typedef struct {
    LANES_ALIGNED LaneNumbers indexes[2], weights;
    bool blends; // some weight is not 0
} TexelSpan;

LANES_INLINE bool mode_repeats(AddressMode mode) {
    return mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR;
}

// Each index is at most two texels outside the texture, or outside the first period of its repeats.
LANES_INLINE void apply_address_mode(int32_t *indexes, int32_t size, AddressMode mode) {
    int32_t period = mode == ADDRESS_MIRROR ? 2 * size : size;
    if (mode_repeats(mode)) {
        ALL_LANES_DO(lane) {
            int32_t index = indexes[lane];
            index += (index < 0 ? period : 0) - (index >= period ? period : 0);
            index -= index >= period ? period : 0;
            indexes[lane] = index < size ? index : period - 1 - index;
        }
        return;
    }
    int32_t below = mode == ADDRESS_BORDER ? OUTSIDE : 0, above = below ? OUTSIDE : size - 1;
    ALL_LANES_DO(lane) {
        int32_t index = indexes[lane] < 0 ? below : indexes[lane];
        indexes[lane] = index >= size ? above : index;
    }
}

// Measures the positions in texels, and brings distant ones near with no change to what they read.
LANES_INLINE void scale_to_texels(const float *at, double scale, double size, AddressMode mode,
                                  double *restrict texels) {
    ALL_LANES_DO(lane) texels[lane] = at[lane] * scale;
    if (mode_repeats(mode)) {
        double turns = mode == ADDRESS_MIRROR ? 2 : 1;
        size *= turns;
        ALL_LANES_DO(lane) texels[lane] -= floor(at[lane] / turns) * size;
        ALL_LANES_DO(lane) texels[lane] = texels[lane] > 0 ? texels[lane] : 0;
    }
    ALL_LANES_DO(lane) {
        double texel = texels[lane] == texels[lane] ? texels[lane] : 0;
        texel = texel < -1 ? -1 : texel;
        texels[lane] = texel > size + 1 ? size + 1 : texel;
    }
}

static void find_span(const Texture *texture, const TextureLevel *level, const Positions *positions,
                      unsigned axis, bool linear, TexelSpan *restrict span) {
    uint32_t size = axis == 0 ? level->width : axis == 1 ? level->height : level->depth;
    span->blends = false;
    ALL_LANES_DO(lane) span->weights[lane] = 0;
    if (axis >= positions->axes) {
        uint32_t last = axis == 2 ? size - 1 : 0;
        ALL_LANES_DO(lane) {
            uint32_t slice = positions->slice[lane];
            span->indexes[0][lane] = span->indexes[1][lane] = slice < last ? slice : last;
        }
        return;
    }
    // Only normalised coordinates wrap or mirror.
    AddressMode mode = texture->address[axis];
    if (!positions->normalized && mode_repeats(mode)) mode = ADDRESS_CLAMP;
    LANES_ALIGNED double texels[WARP_LANES];
    scale_to_texels(positions->at[axis], positions->normalized ? size : 1, size, mode, texels);
    if (linear) {
        uint32_t last = mode == ADDRESS_CLAMP ? (size - 1) * FULL_WEIGHT : UINT32_MAX, any = 0;
        ALL_LANES_DO(lane) {
            int32_t fixed = (int32_t)floor((texels[lane] - 0.5) * FULL_WEIGHT + 0.5);
            span->indexes[0][lane] = fixed >> 8;
            span->indexes[1][lane] = (fixed >> 8) + 1;
            any |= span->weights[lane] = (uint32_t)fixed > last ? 0 : fixed & (FULL_WEIGHT - 1);
        }
        span->blends = any;
        apply_address_mode(span->indexes[1], size, mode);
    } else {
        ALL_LANES_DO(lane) span->indexes[0][lane] = (int32_t)floor(texels[lane]);
    }
    apply_address_mode(span->indexes[0], size, mode);
}

static void find_spans(const Texture *texture, const TextureLevel *level,
                       const Positions *positions, bool linear, TexelSpan spans[3]) {
    for (unsigned axis = 0; axis < 3; axis++)
        find_span(texture, level, positions, axis, linear, &spans[axis]);
}

// A bit of `corner` for each axis says which of the span's texels.
static void locate_texels(const Texture *texture, const TextureLevel *level,
                          const TexelSpan spans[3], unsigned corner, Texels *restrict texels) {
    const int32_t *x = spans[0].indexes[corner & 1], *y = spans[1].indexes[corner >> 1 & 1];
    const int32_t *z = spans[2].indexes[corner >> 2];
    uint32_t bytes = texture->channels * texture->channel_bytes, height = level->height;
    uint32_t pitch = (uint32_t)level->pitch; // a buffer's may be longer, but it has one row
    LANES_ALIGNED LaneNumbers outside;
    ALL_LANES_DO(lane) {
        outside[lane] = (x[lane] | y[lane] | z[lane]) >> 31;
        uint32_t row = (z[lane] * height + y[lane]) & ~outside[lane],
                 column = x[lane] & ~outside[lane];
        texels->offsets[lane] = (uint64_t)row * pitch + (uint64_t)column * bytes;
    }
    texels->outside = lanes_signs(outside);
    texels->data = level->data;
}

static void observe_fetch(const Texture *texture, const TextureLevel *level,
                          const Positions *positions, const Texels *texels, Mask lanes) {
    if (!positions->observed) return;
    observe_texels(positions->observed, positions->op, ACCESS_LOAD,
                   texture->channels * texture->channel_bytes,
                   lanes & positions->wanted & ~texels->outside, level->address, texels->offsets);
}

static void read_first_corner(const Texture *texture, const TextureLevel *level,
                              const Positions *positions, Mask lanes, const TexelSpan spans[3],
                              Samples *samples) {
    Texels texels;
    locate_texels(texture, level, spans, 0, &texels);
    observe_fetch(texture, level, positions, &texels, lanes);
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
        texels_read(texture, &texels, i, samples->channels[i]);
}

// ---- Filtering ----

typedef struct {
    LANES_ALIGNED double channels[TEXEL_CHANNELS][WARP_LANES];
} TexelSums;

LANES_INLINE int32_t share_of_weight(int32_t weight, int32_t fraction) {
    return (weight * fraction + FULL_WEIGHT / 2) >> 8;
}

// Divides each lane's weight among the four corners of the first or second plane.
static void share_out_weights(const int32_t *weights, const TexelSpan spans[3], bool second,
                              LaneNumbers *restrict corners) {
    const int32_t *x = spans[0].weights, *y = spans[1].weights, *z = spans[2].weights;
    int32_t first_only = second ? 0 : -1;
    ALL_LANES_DO(lane) {
        int32_t far = share_of_weight(weights[lane], z[lane]);
        int32_t plane = far + ((weights[lane] - 2 * far) & first_only);
        int32_t right = share_of_weight(plane, x[lane]), left = plane - right;
        corners[0][lane] = share_of_weight(left, FULL_WEIGHT - y[lane]);
        corners[3][lane] = share_of_weight(right, y[lane]);
        corners[1][lane] = right - corners[3][lane];
        corners[2][lane] = left - corners[0][lane];
    }
}

static void add_texels(const Texture *texture, const Texels *texels, const int32_t *weights,
                       TexelSums *restrict sums) {
    for (unsigned i = 0; i < texture->channels; i++) {
        LANES_ALIGNED double values[WARP_LANES];
        texels_values(texture, texels, i, values);
        ALL_LANES_DO(lane) {
            double weight = weights[lane] * (1.0 / FULL_WEIGHT), part = values[lane] * weight;
            sums->channels[i][lane] += weight > 0 ? part : 0; // the texel may be infinite
        }
    }
}

static void add_level(const Texture *texture, const TextureLevel *level, const Positions *positions,
                      const int32_t *weights, TexelSums *sums) {
    TexelSpan spans[3];
    LANES_ALIGNED LaneNumbers corners[4];
    find_spans(texture, level, positions, texture->linear_filter, spans);
    unsigned blending = spans[0].blends | spans[1].blends << 1 | spans[2].blends << 2;
    for (unsigned corner = 0; corner < 8; corner++) {
        if (corner & ~blending) continue;
        if (corner % 4 == 0) share_out_weights(weights, spans, corner, corners);
        Texels texels;
        locate_texels(texture, level, spans, corner, &texels);
        if (positions->observed)
            observe_fetch(texture, level, positions, &texels,
                          LANES_WHERE(lane, corners[corner % 4][lane] > 0));
        add_texels(texture, &texels, corners[corner % 4], sums);
    }
}

// ---- Levels of detail ----

// In 256ths. Returns a bit for each level that some lane needs.
static uint32_t choose_levels(const Texture *texture, const float *levels, int32_t *chosen) {
    ALL_LANES_DO(lane) chosen[lane] = 0;
    if (texture->level_count < 2) return 1;
    bool blends = texture->linear_level_filter && texels_read_as_floats(texture);
    uint32_t needed = 0;
    ALL_LANES_DO(lane) {
        float level = fminf(fmaxf(levels[lane] + texture->level_bias, texture->min_level),
                            texture->max_level);
        int32_t fixed = fminf(fmaxf(level, 0), texture->level_count - 1) * FULL_WEIGHT;
        chosen[lane] = blends ? fixed : (fixed + FULL_WEIGHT / 2) & -FULL_WEIGHT;
        needed |= (chosen[lane] % FULL_WEIGHT ? 3U : 1U) << chosen[lane] / FULL_WEIGHT;
    }
    return needed;
}

static void blend_levels(const Texture *texture, const Positions *positions, const int32_t *chosen,
                         uint32_t needed, Samples *samples) {
    TexelSums sums;
    for (unsigned i = 0; i < texture->channels; i++) {
        ALL_LANES_DO(lane) sums.channels[i][lane] = 0;
    }
    EACH_LANE(level, needed) {
        LANES_ALIGNED LaneNumbers weights;
        ALL_LANES_DO(lane) {
            int32_t distance = abs(chosen[lane] - (int32_t)level * FULL_WEIGHT);
            weights[lane] = distance < FULL_WEIGHT ? FULL_WEIGHT - distance : 0;
        }
        add_level(texture, &texture->levels[level], positions, weights, &sums);
    }
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++) {
        ALL_LANES_DO(lane) samples->channels[i][lane] = 0;
        if (i < texture->channels) texels_round(texture, sums.channels[i], samples->channels[i]);
    }
}

void PER_ISA(sampler_sample)(const Texture *texture, const Positions *positions,
                             const float *levels, Samples *samples) {
    LANES_ALIGNED LaneNumbers chosen;
    uint32_t needed = choose_levels(texture, levels, chosen);
    bool filters = texture->linear_filter && texels_read_as_floats(texture);
    if (filters || LANES_WHERE(lane, (chosen[lane] & (FULL_WEIGHT - 1)) != 0))
        blend_levels(texture, positions, chosen, needed, samples);
    EACH_LANE(level, filters ? 0 : needed) {
        Mask lanes = LANES_WHERE(lane, chosen[lane] == (int32_t)level * FULL_WEIGHT);
        TexelSpan spans[3];
        Samples nearest;
        find_spans(texture, &texture->levels[level], positions, false, spans);
        read_first_corner(texture, &texture->levels[level], positions, lanes, spans, &nearest);
        for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
            lanes_write(samples->channels[i], nearest.channels[i], 4, lanes);
    }
}

// ---- Without a filter ----

void PER_ISA(sampler_fetch)(const Texture *texture, const Positions *positions, Samples *samples) {
    const TextureLevel *level = texture->levels;
    const uint32_t sizes[] = {level->width, level->height, level->depth};
    TexelSpan spans[3];
    Mask outside = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        int32_t *indexes = spans[axis].indexes[0];
        uint32_t layered = axis == 2 ? UINT32_MAX : 0;
        ALL_LANES_DO(lane) {
            uint32_t index =
                float_bits(positions->at[axis][lane]) + (positions->slice[lane] & layered);
            indexes[lane] = index < sizes[axis] ? (int32_t)index : OUTSIDE;
        }
        outside |= lanes_signs(indexes);
    }
    if (outside != ALL_LANES)
        read_first_corner(texture, level, positions, ALL_LANES, spans, samples);
    EACH_LANE(lane, outside) {
        for (unsigned i = 0; i < TEXEL_CHANNELS; i++) samples->channels[i][lane] = 0;
    }
}

void PER_ISA(sampler_gather)(const Texture *texture, const Positions *positions, unsigned channel,
                             Samples *samples) {
    static const unsigned anticlockwise[TEXEL_CHANNELS] = {2, 3, 1, 0}; // from the lower left
    TexelSpan spans[3];
    find_spans(texture, texture->levels, positions, true, spans);
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++) {
        Texels texels;
        locate_texels(texture, texture->levels, spans, anticlockwise[i], &texels);
        observe_fetch(texture, texture->levels, positions, &texels, ALL_LANES);
        texels_read(texture, &texels, channel, samples->channels[i]);
    }
}
