// The instructions that sample texture objects: tex and tld4.
#include "soft/ops/geometry.h"
#include "soft/ops/sampler.h"

// After the operands of geometry.h: the predicate that says that the texels are resident, then a
// level or two gradients.
enum { RESIDENT = COORDINATES + 3, DETAIL };

typedef struct {
    Geometry geometry;
    bool whole;                            // the coordinates are integers
    enum { BASE, LEVEL, GRADIENT } detail; // how the level is chosen
    int gathers;                           // the channel, or -1
} TextureForm;

// Turns each direction into a position on a face of the cubemap that is layer `slice`.
static void aim_at_cube_faces(Positions *positions) {
    ALL_LANES_DO(lane) {
        float x = positions->at[0][lane], y = positions->at[1][lane], z = positions->at[2][lane];
        unsigned axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
        float major = positions->at[axis][lane], sign = major < 0 ? -1 : 1;
        float s = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, t = axis == 1 ? sign * z : -y;
        positions->at[0][lane] = (s / fabsf(major) + 1) / 2;
        positions->at[1][lane] = (t / fabsf(major) + 1) / 2;
        positions->slice[lane] = positions->slice[lane] * 6 + axis * 2 + (major < 0);
    }
    positions->axes = 2;
    positions->normalized = true;
}

static void read_positions(const Warp *warp, const Op *op, const Texture *texture,
                           Positions *restrict positions) {
    const Geometry *geometry = &((const TextureForm *)op->data)->geometry;
    const uint32_t *layers = op_lanes(warp, op, LAYER);
    ALL_LANES_DO(lane) positions->slice[lane] = layers[lane] & LAYER_BITS;
    for (unsigned i = 0; i < 3; i++)
        lanes_copy(positions->at[i], op_lanes(warp, op, COORDINATES + i), sizeof positions->at[i]);
    // To the hardware a plain 1D array is a 2D one, read at y = 0: a linear filter sees its border.
    positions->axes = geometry->axes == 1 && !geometry->layered ? 2 : geometry->axes;
    positions->normalized = texture->normalized_coordinates;
    if (geometry->cube) aim_at_cube_faces(positions);
}

// The level of detail at which the longer of a lane's two gradients crosses one texel.
static float level_of_gradients(const Warp *warp, const Op *op, unsigned lane,
                                const TextureLevel *level, const Positions *positions) {
    const uint32_t sizes[] = {level->width, level->height, level->depth};
    float squares[2] = {0};
    for (unsigned axis = 0; axis < positions->axes; axis++)
        for (unsigned i = 0; i < 2; i++) {
            float step = ((const float *)op_lanes(warp, op, DETAIL + 3 * i + axis))[lane];
            step *= positions->normalized ? sizes[axis] : 1;
            squares[i] += step * step;
        }
    return log2f(fmaxf(squares[0], squares[1])) / 2;
}

static void sample_texture(Warp *warp, const Op *op, Mask mask, const Texture *texture,
                           Samples *samples) {
    const TextureForm *form = op->data;
    Positions positions;
    read_positions(warp, op, texture, &positions);
    positions.observed = warp->block->launch->observer ? warp : NULL;
    positions.op = op;
    positions.wanted = mask;
    if (form->whole) return PER_ISA(sampler_fetch)(texture, &positions, samples);
    if (form->gathers >= 0)
        return PER_ISA(sampler_gather)(texture, &positions, form->gathers, samples);
    LANES_ALIGNED float levels[WARP_LANES];
    ALL_LANES_DO(lane) levels[lane] = 0;
    if (form->detail == LEVEL) lanes_copy(levels, op_lanes(warp, op, DETAIL), sizeof levels);
    if (form->detail == GRADIENT) {
        ALL_LANES_DO(lane) {
            levels[lane] = level_of_gradients(warp, op, lane, texture->levels, &positions);
        }
    }
    PER_ISA(sampler_sample)(texture, &positions, levels, samples);
}

static void run_texture(Warp *warp, const Op *op, Mask mask) {
    const uint64_t *handles = op_lanes(warp, op, HANDLE);
    for (Mask rest = mask, same; rest; rest &= ~same) {
        unsigned first = __builtin_ctz(rest);
        uint64_t handle = handles[first];
        same = rest & LANES_WHERE(lane, handles[lane] == handle);
        Samples samples;
        const Texture *texture = texture_operand(warp, op, HANDLE, first);
        if (texture->global_bytes)
            warp_note_read(warp, texture->global_address, texture->global_bytes);
        sample_texture(warp, op, same, texture, &samples);
        for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
            lanes_write(op_lanes(warp, op, i), samples.channels[i], 4, same);
    }
    op_set_predicate(warp, op, RESIDENT, ALL_LANES, mask);
}

static bool decode_texture(Decoder *decoder, int gathers) {
    PtxType result = decode_type(decoder), coordinate = decode_type(decoder);
    int detail = decode_choice(decoder, "base level grad");
    TextureForm form = {.whole = coordinate == PTX_S32,
                        .detail = detail < 0 ? BASE : detail,
                        .gathers = gathers ? decode_choice(decoder, "r g b a") : -1};
    const PtxOperand *results = decode_operand(decoder, 0), sink = {.kind = PTX_SINK};
    bool paired = results->kind == PTX_PAIR;
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
        decode_result(decoder, operand_item(paired ? results->items : results, i), PTX_B32);
    if (!decode_geometry(decoder, decode_operand(decoder, 1), coordinate, &form.geometry))
        return false;
    decode_result(decoder, paired ? operand_item(results, 1) : &sink, PTX_PRED);
    if (form.detail == LEVEL) decode_source(decoder, decode_operand(decoder, 2), coordinate);
    for (unsigned i = 0; i < 2 && form.detail == GRADIENT; i++)
        decode_three_items(decoder, decode_operand(decoder, 2 + i), 0, form.geometry.axes, PTX_F32);
    return decode_vector(decoder) == TEXEL_CHANNELS && !(result >= PTX_F16 && result < PTX_F32) &&
           decode_operand_count(decoder) == 2u + form.detail &&
           decode_emit(decoder, run_texture, decode_keep(decoder, &form, sizeof form));
}

static const Opcode opcodes[] = {{"tex", decode_texture, false}, {"tld4", decode_texture, true}};
const Family PER_ISA(family_texture) = FAMILY_OF(opcodes);
