// Loads and stores on surface objects, where x counts bytes; and the queries txq and suq.
#include "soft/ops/geometry.h"

enum { TRAP, CLAMP, ZERO };

typedef struct {
    int boundary;
    unsigned elements, element_bytes;
    bool stores;
} SurfaceForm;

static uint32_t operand_word(const Warp *warp, const Op *op, unsigned operand, unsigned lane) {
    return ((const uint32_t *)op_lanes(warp, op, operand))[lane];
}

// NULL if the lane's access is outside the surface and has no effect.
static uint8_t *locate_surface_element(Warp *warp, const Op *op, unsigned lane) {
    const SurfaceForm *form = op->data;
    const Texture *surface = texture_operand(warp, op, HANDLE, lane);
    if (surface->global_bytes)
        warp_fault(warp, op, lane, SOFT_ILLEGAL_ADDRESS,
                   "surface access through a texture object over linear memory");
    const TextureLevel *level = surface->levels;
    int64_t bytes = form->elements * form->element_bytes, at[3], row = level->width;
    row *= surface->channels * surface->channel_bytes;
    for (unsigned i = 0; i < 3; i++) at[i] = (int32_t)operand_word(warp, op, COORDINATES + i, lane);
    at[2] += operand_word(warp, op, LAYER, lane) & LAYER_BITS;
    if (at[0] % bytes)
        warp_fault(
            warp, op, lane, SOFT_MISALIGNED_ADDRESS,
            "%d-byte surface access at x = %d, which counts bytes and must be a multiple of that",
            (int)bytes, (int)at[0]);
    const int64_t last[3] = {(row / bytes - 1) * bytes, level->height - 1, level->depth - 1};
    for (unsigned i = 0; i < 3; i++) {
        if (at[i] >= 0 && at[i] <= last[i]) continue;
        if (form->boundary == TRAP)
            warp_fault(warp, op, lane, SOFT_ILLEGAL_ADDRESS,
                       "surface access at (%d bytes, %d, %d), outside its %d bytes by %u by %u",
                       (int)at[0], (int)at[1], (int)at[2], (int)row, level->height, level->depth);
        if (form->boundary == ZERO || last[i] < 0) return NULL;
        at[i] = at[i] < 0 ? 0 : last[i];
    }
    uint64_t offsets[WARP_LANES];
    offsets[lane] = (at[2] * level->height + at[1]) * level->pitch + at[0];
    if (warp->block->launch->observer)
        observe_texels(warp, op, form->stores ? ACCESS_STORE : ACCESS_LOAD, (unsigned)bytes,
                       1U << lane, level->address, offsets);
    return level->data + offsets[lane];
}

static void run_surface(Warp *warp, const Op *op, Mask mask) {
    const SurfaceForm *form = op->data;
    unsigned bytes = form->element_bytes;
    EACH_LANE(lane, mask) {
        uint8_t *cell = locate_surface_element(warp, op, lane);
        for (unsigned i = 0; i < form->elements; i++) {
            uint64_t value = form->stores ? lane_get(op_lanes(warp, op, i), bytes, lane) : 0;
            if (cell && form->stores) memcpy(cell + i * bytes, &value, bytes);
            if (form->stores) continue;
            if (cell) memcpy(&value, cell + i * bytes, bytes);
            lane_set(op_lanes(warp, op, i), bytes, lane, value);
        }
    }
}

static bool decode_surface(Decoder *decoder, int stores) {
    decode_memory_hints(decoder);
    PtxType type = decode_type(decoder);
    SurfaceForm form = {.boundary = decode_choice(decoder, "trap clamp zero"),
                        .elements = decode_vector(decoder),
                        .element_bytes = ptx_type_bytes(type),
                        .stores = stores};
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
        if (i < form.elements)
            (stores ? decode_source : decode_result)(
                decoder, operand_item(decode_operand(decoder, stores), i), type);
        else
            decode_constant(decoder, 0, PTX_B32);
    return decode_take(decoder, "b") && form.boundary >= 0 && is_integer(type) &&
           form.elements <= TEXEL_CHANNELS &&
           decode_geometry(decoder, decode_operand(decoder, !stores), PTX_S32, &(Geometry){0}) &&
           decode_emit(decoder, run_surface, decode_keep(decoder, &form, sizeof form));
}

// ---- Queries ----

static void run_texture_query(Warp *warp, const Op *op, Mask mask) {
    EACH_LANE(lane, mask) {
        const Texture *texture = texture_operand(warp, op, 1, lane);
        const uint32_t answers[] = {texture->levels->width, texture->levels->height,
                                    texture->levels->depth, texture->level_count};
        ((uint32_t *)op_lanes(warp, op, 0))[lane] = answers[op->detail];
    }
}

static bool decode_texture_query(Decoder *decoder, int variant) {
    (void)variant;
    int question = decode_choice(decoder, "width height depth num_mipmap_levels");
    decode_result(decoder, decode_operand(decoder, 0), decode_type(decoder));
    decode_source(decoder, operand_item(decode_operand(decoder, 1), 0), PTX_B64);
    decode_effects(decoder, EFFECT_BEYOND_RANGES);
    return question >= 0 && decode_emit(decoder, run_texture_query, question);
}

static const Opcode opcodes[] = {
    {"suld", decode_surface, false},
    {"sust", decode_surface, true},
    {"txq", decode_texture_query, 0},
    {"suq", decode_texture_query, 0},
};
const Family family_surface = FAMILY_OF(opcodes);
