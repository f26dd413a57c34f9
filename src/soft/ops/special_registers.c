// mov from a special register: %tid.x, %ctaid.y, %clock64 and the rest.
#include <stddef.h>

#include "base/memory.h"
#include "base/text.h"
#include "soft/ops/move.h"
#include "soft/run/warp_clock.h"

static void run_thread_index(Warp *warp, const Op *op, Mask mask) {
    const Grid *grid = warp->state->worker->grid;
    lanes_write(op_lanes(warp, op, 0), grid->thread_indexes[warp->number][op->detail], 4, mask);
}

// Defines a handler that gives all lanes one value.
#define UNIFORM(name, Type, expression)                                  \
    static void name(Warp *warp, const Op *op, Mask mask) {              \
        LANES_ALIGNED Type results[WARP_LANES];                          \
        Type value = (Type)(expression);                                 \
        ALL_LANES_DO(lane) results[lane] = value;                        \
        lanes_write(op_lanes(warp, op, 0), results, sizeof value, mask); \
    }

static uint32_t dim_component(SoftDim dim, uint64_t axis) {
    return axis == 0 ? dim.x : axis == 1 ? dim.y : dim.z;
}
static uint32_t sm_of_block(const Block *block) {
    return block->launch->sm_count ? block->number % block->launch->sm_count : 0;
}

UNIFORM(run_block_index, uint32_t, dim_component(warp->block->index, op->detail))
UNIFORM(run_warp_number, uint32_t, warp->number)
UNIFORM(run_sm_number, uint32_t, sm_of_block(warp->block))
UNIFORM(run_clock32, uint32_t, warp_read_cycles(warp, op) >> op->detail)
UNIFORM(run_clock64, uint64_t, warp_read_cycles(warp, op))
UNIFORM(run_timer32, uint32_t, warp_read_ns(warp, op) >> op->detail)
UNIFORM(run_timer64, uint64_t, warp_read_ns(warp, op))
LANEWISE(run_lane_number, uint32_t, uint32_t, lane)
// `detail` has a bit for each of: lanes below, this lane, lanes above.
LANEWISE(run_lane_mask, uint32_t, uint32_t,
         (op->detail & 1 ? (1U << lane) - 1 : 0) | (op->detail & 2 ? 1U << lane : 0) |
             (op->detail & 4 ? ~1U << lane : 0))

// A gang has these as values.
SWEEP_COPY(run_thread_index, uint32_t)
SWEEP_COPY(run_block_index, uint32_t)
ALGEBRA_OF_HANDLERS({run_thread_index, .algebra = ALGEBRA_THREAD_INDEX},
                    {run_block_index, .algebra = ALGEBRA_BLOCK_INDEX})

// A fresh fact differs between launches that are alike.
typedef enum { COMPUTED, CLOCK, FACT, FRESH_FACT, FIXED } SpecialKind;

// A name that ends in a dot takes x, y or z.
static const struct SpecialRegister {
    const char *name;
    SpecialKind kind;
    PtxType type;
    Handler *handler;
    uint32_t detail; // or the offset in LaunchFacts, or the value
} specials[] = {
    {"%tid.", COMPUTED, PTX_U32, run_thread_index, 0},
    {"%ctaid.", COMPUTED, PTX_U32, run_block_index, 0},
    {"%ntid.", FACT, PTX_U32, NULL, offsetof(LaunchFacts, block)},
    {"%nctaid.", FACT, PTX_U32, NULL, offsetof(LaunchFacts, grid)},
    {"%laneid", COMPUTED, PTX_U32, run_lane_number, 0},
    {"%warpid", COMPUTED, PTX_U32, run_warp_number, 0},
    {"%nwarpid", FIXED, PTX_U32, NULL, 64},
    {"%smid", COMPUTED, PTX_U32, run_sm_number, 0},
    {"%nsmid", FACT, PTX_U32, NULL, offsetof(LaunchFacts, sm_count)},
    {"%gridid", FRESH_FACT, PTX_U64, NULL, offsetof(LaunchFacts, number)},
    {"%lanemask_lt", COMPUTED, PTX_U32, run_lane_mask, 1},
    {"%lanemask_eq", COMPUTED, PTX_U32, run_lane_mask, 2},
    {"%lanemask_le", COMPUTED, PTX_U32, run_lane_mask, 3},
    {"%lanemask_gt", COMPUTED, PTX_U32, run_lane_mask, 4},
    {"%lanemask_ge", COMPUTED, PTX_U32, run_lane_mask, 6},
    {"%clock", CLOCK, PTX_U32, run_clock32, 0},
    {"%clock_hi", CLOCK, PTX_U32, run_clock32, 32},
    {"%clock64", CLOCK, PTX_U64, run_clock64, 0},
    {"%globaltimer", CLOCK, PTX_U64, run_timer64, 0},
    {"%globaltimer_lo", CLOCK, PTX_U32, run_timer32, 0},
    {"%globaltimer_hi", CLOCK, PTX_U32, run_timer32, 32},
    {"%dynamic_smem_size", FACT, PTX_U32, NULL, offsetof(LaunchFacts, dynamic_shared_bytes)},
    {"%total_smem_size", FACT, PTX_U32, NULL, offsetof(LaunchFacts, total_shared_bytes)},
    {"%aggr_smem_size", FACT, PTX_U32, NULL, offsetof(LaunchFacts, total_shared_bytes)},
    {"%reserved_smem_offset_1", FIXED, PTX_U32, NULL, (uint32_t)RESERVED_SHARED_START},
    {"%envreg0", FIXED, PTX_U32, NULL, 0},
    {"%envreg1", FRESH_FACT, PTX_U32, NULL, offsetof(LaunchFacts, workspace_high)},
    {"%envreg2", FRESH_FACT, PTX_U32, NULL, offsetof(LaunchFacts, workspace_low)},
    {"%current_graph_exec", FIXED, PTX_U64, NULL, 0},
};

static const struct SpecialRegister *find_special_register(const char *name, unsigned *axis) {
    for (const struct SpecialRegister *special = specials; special < specials + COUNT_OF(specials);
         special++) {
        if (!text_starts_with(name, special->name)) continue;
        const char *rest = name + strlen(special->name);
        bool has_axis = rest[-1] == '.';
        *axis = has_axis ? (unsigned)(*rest - 'x') : 0;
        if (*axis < 3 && !rest[has_axis]) return special;
    }
    return NULL;
}

static bool decode_special_register(Decoder *decoder, int variant) {
    (void)variant;
    const PtxOperand *source = decode_operand(decoder, 1);
    unsigned axis;
    const struct SpecialRegister *special =
        source->kind == PTX_SYMBOL ? find_special_register(source->name, &axis) : NULL;
    if (!special || !decode_type(decoder)) return false;
    ValueKind kind = value_kind(special->type);
    decode_result(decoder, decode_operand(decoder, 0), special->type);
    if (special->kind == CLOCK) decode_polls(decoder);
    if (special->kind == CLOCK)
        decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN | EFFECT_TIMED);
    if (special->kind == FRESH_FACT) decode_effects(decoder, EFFECT_BEYOND_RANGES);
    if (special->handler) return decode_emit(decoder, special->handler, special->detail + axis);
    if (special->kind == FIXED) {
        decode_constant(decoder, special->detail, special->type);
    } else {
        LaunchConstant fact = {.offset = special->detail + 4 * axis,
                               .bytes = (uint8_t)ptx_type_bytes(special->type),
                               .wide = kind == VALUE_WIDE};
        decode_append(decoder, constant_of_launch(decoder->function->kernel, fact), kind, false);
    }
    return PER_ISA(emit_move)(decoder, kind);
}

static const Opcode opcodes[] = {{"mov", decode_special_register, 0}};
const Family PER_ISA(family_special_registers) = FAMILY_OF(opcodes);
