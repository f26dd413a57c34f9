// Moving bits about: mov, selp, conversions between integers, and between address spaces.
#include "soft/ops/move.h"

#define MOVE(name, Type)                                                                \
    static void name(Warp *warp, const Op *op, Mask mask) {                             \
        lanes_write(op_result(warp, op, 0), op_lanes(warp, op, 1), sizeof(Type), mask); \
    }                                                                                   \
    SWEEP_COPY(name, Type)
MOVE(move32, uint32_t)
MOVE(move64, uint64_t)

static void move_predicate(Warp *warp, const Op *op, Mask mask) {
    op_set_predicate(warp, op, 0, op_predicate(warp, op, 1), mask);
}

bool PER_ISA(emit_move)(Decoder *decoder, ValueKind kind) {
    static Handler *const moves[VALUE_KINDS] = {move_predicate, move32, move64};
    decoder->step.copies = true;
    return decode_emit(decoder, moves[kind], 0);
}

// ---- mov ----

LANEWISE(pack_words, uint64_t, uint32_t, a | (uint64_t)b << 32)
LANEWISE(pack_halves, uint32_t, uint32_t, (a & 0xffff) | b << 16)

// Operands 1 and on, each of `detail` bits, into a wide result.
static void pack_any(Warp *warp, const Op *op, Mask mask) {
    LANES_ALIGNED uint64_t results[WARP_LANES] = {0};
    unsigned bits = (uint8_t)op->detail, count = (unsigned)op->detail >> 8;
    for (unsigned i = 0; i < count; i++) {
        const uint32_t *parts = op_lanes(warp, op, 1 + i);
        ALL_LANES_DO(lane)
        results[lane] |= (uint64_t)(parts[lane] & ((1U << bits) - 1)) << i * bits;
    }
    lanes_write(op_lanes(warp, op, 0), results, 8, mask);
}

// Operand 0 into operands 1 and on.
#define UNPACK(name, Whole)                                                          \
    static void name(Warp *warp, const Op *op, Mask mask) {                          \
        LANES_ALIGNED Whole wholes[WARP_LANES];                                      \
        LANES_ALIGNED uint32_t parts[WARP_LANES];                                    \
        unsigned bits = (uint8_t)op->detail, count = (unsigned)op->detail >> 8;      \
        memcpy(wholes, op_lanes(warp, op, 0), sizeof wholes);                        \
        for (unsigned i = 0; i < count; i++) {                                       \
            ALL_LANES_DO(lane)                                                       \
            parts[lane] = (uint32_t)(wholes[lane] >> i * bits) & ~0U >> (32 - bits); \
            lanes_write(op_lanes(warp, op, 1 + i), parts, 4, mask);                  \
        }                                                                            \
    }
UNPACK(unpack32, uint32_t)
UNPACK(unpack64, uint64_t)

static bool decode_pack(Decoder *decoder, PtxType type, const PtxOperand *parts, unsigned bits) {
    const PtxOperand *whole = decode_operand(decoder, 0);
    bool wide = value_kind(type) == VALUE_WIDE, simple = parts->count == 2 && bits >= 16;
    PtxOperand temporary = simple || wide ? *whole : value_new(decoder->function, VALUE_WIDE);
    decode_result(decoder, &temporary, simple ? type : PTX_B64);
    if (!simple && !wide) decode_after(decoder, (HelperStep){"cvt.u32.u64", *whole, temporary});
    for (uint32_t i = 0; i < parts->count; i++) decode_source(decoder, &parts->items[i], PTX_B32);
    return decode_emit(decoder,
                       !simple ? pack_any
                       : wide  ? pack_words
                               : pack_halves,
                       parts->count << 8 | bits);
}

// Both sides are pairs of 64-bit registers.
static bool decode_move128(Decoder *decoder, const PtxOperand *to, const PtxOperand *from) {
    if (to->count != 2 || from->count != 2) return false;
    for (unsigned i = 0; i < 2; i++)
        decode_after(decoder, (HelperStep){"mov.b64", to->items[i], from->items[i]});
    return decode_emit(decoder, NULL, 0);
}

static bool decode_move(Decoder *decoder, int variant) {
    (void)variant;
    PtxType type = decode_type(decoder);
    const PtxOperand *to = decode_operand(decoder, 0), *from = decode_operand(decoder, 1);
    const PtxOperand *parts = to->kind == PTX_VECTOR ? to : from->kind == PTX_VECTOR ? from : NULL;
    if (!type) return false;
    if (type == PTX_B128) return decode_move128(decoder, to, from);
    if (!parts || parts->count == 1) {
        decode_result(decoder, operand_item(to, 0), type);
        decode_source(decoder, operand_item(from, 0), type);
        return PER_ISA(emit_move)(decoder, value_kind(type));
    }
    if ((parts->count != 2 && parts->count != 4) || parts->count > ptx_type_bytes(type))
        return false;
    unsigned bits = 8 * ptx_type_bytes(type) / parts->count;
    if (parts == from) return decode_pack(decoder, type, parts, bits);
    decode_source(decoder, from, type);
    for (uint32_t i = 0; i < parts->count; i++) decode_result(decoder, &parts->items[i], PTX_B32);
    return decode_emit(decoder, value_kind(type) == VALUE_WIDE ? unpack64 : unpack32,
                       parts->count << 8 | bits);
}

// ---- selp ----

#define SELECT_LANES(Type, first)            \
    LANES_ALIGNED Type results[WARP_LANES];  \
    lanes_copy(results, bs, sizeof results); \
    lanes_merge(results, as, sizeof(Type), first);

#define SELECT(name, Type)                                                   \
    static void name(Warp *warp, const Op *op, Mask mask) {                  \
        const Type *as = op_lanes(warp, op, 1), *bs = op_lanes(warp, op, 2); \
        SELECT_LANES(Type, op_predicate(warp, op, 3))                        \
        lanes_write(op_lanes(warp, op, 0), results, sizeof(Type), mask);     \
    }                                                                        \
    SWEEP_BY_WARPS(name, Type, Type, Mask, SELECT_LANES(Type, *cs) SWEEP_RESULTS())
SELECT(select32, uint32_t)
SELECT(select64, uint64_t)

static bool decode_select(Decoder *decoder, int variant) {
    (void)variant;
    PtxType type = decode_type(decoder);
    decode_result(decoder, decode_operand(decoder, 0), type);
    for (unsigned i = 1; i <= 3; i++)
        decode_source(decoder, decode_operand(decoder, i), i < 3 ? type : PTX_PRED);
    return type > PTX_PRED &&
           decode_emit(decoder, value_kind(type) == VALUE_WIDE ? select64 : select32, 0);
}

// ---- cvt between integers ----

// Operands 2 and 3 are a mask and a sign bit: together they cut a value and extend it again.
#define EXTENDED (((a & b) ^ c) - c)
LANEWISE(extend32, uint32_t, uint32_t, EXTENDED)
LANEWISE(narrow64, uint32_t, uint64_t, (uint32_t)a)
LANEWISE(widen_unsigned, uint64_t, uint32_t, a)
LANEWISE(widen_signed, int64_t, int32_t, a)

static const char *extension_of(PtxType type) {
    switch (type) {
    case PTX_S8: return "cvt.s32.s8";
    case PTX_S16: return "cvt.s32.s16";
    case PTX_U8: return "cvt.u32.u8";
    default: return "cvt.u32.u16";
    }
}

// The source, extended to 32 bits by a helper if its type is narrower.
static void append_extended_source(Decoder *decoder, PtxType type) {
    PtxOperand source = *decode_operand(decoder, 1);
    if (ptx_type_bytes(type) < 4) {
        PtxOperand extended = value_new(decoder->function, VALUE_NARROW);
        decode_before(decoder, (HelperStep){extension_of(type), extended, source});
        source = extended;
    }
    decode_source(decoder, &source, PTX_B32);
}

static bool decode_integer_convert(Decoder *decoder, int variant) {
    (void)variant;
    PtxType to = decode_type(decoder), from = decode_type(decoder);
    if (to < PTX_U8 || to > PTX_S64 || from < PTX_U8 || from > PTX_S64 ||
        decode_operand_count(decoder) != 2)
        return false;
    unsigned to_bytes = ptx_type_bytes(to), from_bytes = ptx_type_bytes(from);
    decode_result(decoder, decode_operand(decoder, 0), to);
    if (to_bytes == 8 && from_bytes < 8) {
        append_extended_source(decoder, from);
        return decode_emit(decoder, ptx_type_signed(from) ? widen_signed : widen_unsigned, 0);
    }
    if (to_bytes >= 4 && from_bytes >= 4) {
        decode_source(decoder, decode_operand(decoder, 1), from);
        return to_bytes == from_bytes ? PER_ISA(emit_move)(decoder, value_kind(to))
                                      : decode_emit(decoder, narrow64, 0);
    }
    PtxType narrower = to_bytes == 4 ? from : to;
    if (to_bytes == 4 || to_bytes <= from_bytes)
        decode_source(decoder, decode_operand(decoder, 1), PTX_B32);
    else
        append_extended_source(decoder, from);
    uint32_t sign = 1U << (8 * ptx_type_bytes(narrower) - 1);
    decode_constant(decoder, 2 * sign - 1, PTX_B32);
    decode_constant(decoder, ptx_type_signed(narrower) ? sign : 0, PTX_B32);
    return decode_emit(decoder, extend32, 0);
}

// ---- Address spaces ----

LANEWISE(enter_window, uint64_t, uint64_t, (uint32_t)a + b)
LANEWISE(leave_window, uint64_t, uint64_t, (uint32_t)a)

static uint64_t window_of(PtxSpace space) {
    return space == PTX_SHARED  ? WINDOW_SHARED
           : space == PTX_LOCAL ? WINDOW_LOCAL
           : space == PTX_PARAM ? WINDOW_PARAM
                                : 0;
}

static bool decode_convert_address(Decoder *decoder, int variant) {
    (void)variant;
    bool leaving = decode_take(decoder, "to");
    PtxSpace space = decode_space(decoder);
    if (space == PTX_PARAM && !decoder->function->is_kernel) space = PTX_LOCAL;
    if (!space || decode_type(decoder) != PTX_U64) return false;
    decode_simple(decoder, PTX_U64, PTX_U64, 1);
    if (!window_of(space)) return PER_ISA(emit_move)(decoder, VALUE_WIDE);
    decode_constant(decoder, window_of(space), PTX_U64);
    return decode_emit(decoder, leaving ? leave_window : enter_window, 0);
}

static void run_is_in_space(Warp *warp, const Op *op, Mask mask) {
    const uint64_t *addresses = op_lanes(warp, op, 1);
    Mask inside = 0;
    EACH_LANE(lane, mask) {
        PtxSpace space = generic_space(addresses[lane]);
        if (space == PTX_GLOBAL && op->detail == PTX_CONST) {
            const SoftAllocation *allocation = soft_find(addresses[lane]);
            if (allocation && allocation->constant) space = PTX_CONST;
        }
        inside |= (Mask)(space == op->detail) << lane;
    }
    op_set_predicate(warp, op, 0, inside, mask);
}

static bool decode_is_in_space(Decoder *decoder, int variant) {
    (void)variant;
    PtxSpace space = decode_space(decoder);
    decode_simple(decoder, PTX_PRED, PTX_U64, 1);
    return space && decode_emit(decoder, run_is_in_space, space);
}

ALGEBRA_OF_HANDLERS({move32, .algebra = ALGEBRA_MOVE}, {move64, .algebra = ALGEBRA_MOVE},
                    {move_predicate, .algebra = ALGEBRA_PREDICATE_MOVE},
                    {select32, .algebra = ALGEBRA_SELECT}, {select64, .algebra = ALGEBRA_SELECT},
                    {narrow64, .algebra = ALGEBRA_NARROW},
                    {widen_unsigned, .algebra = ALGEBRA_WIDEN_UNSIGNED},
                    {widen_signed, .algebra = ALGEBRA_WIDEN_SIGNED})

static const Opcode opcodes[] = {
    {"mov", decode_move, 0},
    {"selp", decode_select, 0},
    {"cvt", decode_integer_convert, 0},
    {"cvta", decode_convert_address, 0},
    {"isspacep", decode_is_in_space, 0},
};
const Family PER_ISA(family_move) = FAMILY_OF(opcodes);
