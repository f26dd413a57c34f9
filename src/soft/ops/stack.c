// A thread's stack: the addresses of a function's local variables, and alloca.
#include "soft/decode/builder.h"
#include "soft/run/state.h"

// Operand 0, of either width.
static void write_stack_address(Warp *warp, const Op *op, Mask mask, uint32_t address) {
    void *result = op_lanes(warp, op, 0);
    bool wide = warp->state->worker->grid->code->origins[op->origin].kinds[0] == VALUE_WIDE;
    EACH_LANE(lane, mask) {
        if (wide)
            ((uint64_t *)result)[lane] = address;
        else
            ((uint32_t *)result)[lane] = address;
    }
}

static void run_frame_address(Warp *warp, const Op *op, Mask mask) {
    write_stack_address(warp, op, mask, warp->state->frame->local_base + (uint32_t)op->detail);
}

static bool decode_frame_address(Decoder *decoder, int variant) {
    (void)variant;
    PtxType type = decode_type(decoder);
    const PtxOperand *name = decode_operand(decoder, 1);
    SymbolLocation location;
    if (type == PTX_PRED || name->kind != PTX_VARIABLE ||
        !locate_symbol(decoder->function, name, &location) || !location.framed)
        return false;
    decode_result(decoder, decode_operand(decoder, 0), type);
    return decode_emit(decoder, run_frame_address, location.address + name->value);
}

// All lanes get as much as the greediest, so the frame has one top.
static void run_alloca(Warp *warp, const Op *op, Mask mask) {
    Frame *frame = warp->state->frame;
    const uint64_t *sizes = op_lanes(warp, op, 1);
    uint64_t largest = 0, start = (frame->local_top + op->detail - 1) & -op->detail;
    EACH_LANE(lane, mask) largest = sizes[lane] > largest ? sizes[lane] : largest;
    frame_reserve_local(warp, op, mask, largest > MAX_LOCAL_BYTES ? largest : start + largest);
    frame->local_top = (uint32_t)(start + largest);
    write_stack_address(warp, op, mask, (uint32_t)start);
}

static void run_stack_save(Warp *warp, const Op *op, Mask mask) {
    write_stack_address(warp, op, mask, warp->state->frame->local_top);
}

// Lanes that are elsewhere in the function may still be using what lies above.
static void run_stack_restore(Warp *warp, const Op *op, Mask mask) {
    Frame *frame = warp->state->frame;
    const uint64_t *tops = op_lanes(warp, op, 0);
    uint64_t top = frame->local_base + frame->function->local_bytes;
    EACH_LANE(lane, mask) top = tops[lane] > top ? tops[lane] : top;
    if (mask == (frame->depth ? frame->lanes : warp->live) && top < frame->local_top)
        frame->local_top = (uint32_t)top;
}

enum { STACK_ALLOCATE, STACK_SAVE, STACK_RESTORE };

static bool decode_stack(Decoder *decoder, int variant) {
    PtxType type = decode_type(decoder);
    if (type != PTX_U32 && type != PTX_U64) return false;
    decode_effects(decoder, EFFECT_IN_TURN); // a gang keeps its frames as they began
    if (variant == STACK_RESTORE) {
        decode_source(decoder, decode_operand(decoder, 0), PTX_U64);
        return decode_emit(decoder, run_stack_restore, 0);
    }
    decode_result(decoder, decode_operand(decoder, 0), type);
    if (variant == STACK_SAVE) return decode_emit(decoder, run_stack_save, 0);
    decode_source(decoder, decode_operand(decoder, 1), PTX_U64);
    uint64_t alignment = decode_operand_count(decoder) > 2 ? decode_operand(decoder, 2)->value : 8;
    return alignment && !(alignment & (alignment - 1)) && alignment <= MAX_LOCAL_BYTES &&
           decode_emit(decoder, run_alloca, alignment);
}

static const Opcode opcodes[] = {
    {"mov", decode_frame_address, 0},
    {"alloca", decode_stack, STACK_ALLOCATE},
    {"stacksave", decode_stack, STACK_SAVE},
    {"stackrestore", decode_stack, STACK_RESTORE},
};
const Family family_stack = FAMILY_OF(opcodes);
