// Plain integer arithmetic, logic and shifts.
#include "soft/code/lanes.h"
#include "soft/ops/extend.h"

// Defines name32 and name64.
#define BOTH_WIDTHS(name, sign, expression)                \
    LANEWISE(name##32, sign##32_t, sign##32_t, expression) \
    LANEWISE(name##64, sign##64_t, sign##64_t, expression)

BOTH_WIDTHS(add, uint, a + b)
BOTH_WIDTHS(subtract, uint, a - b)
BOTH_WIDTHS(multiply, uint, (a * b))
BOTH_WIDTHS(multiply_add, uint, (a * b + c))
BOTH_WIDTHS(negate, uint, -a)
BOTH_WIDTHS(absolute, int, a < 0 ? -a : a)
BOTH_WIDTHS(least_unsigned, uint, a < b ? a : b)
BOTH_WIDTHS(least_signed, int, a < b ? a : b)
BOTH_WIDTHS(greatest_unsigned, uint, a > b ? a : b)
BOTH_WIDTHS(greatest_signed, int, a > b ? a : b)
BOTH_WIDTHS(bits_and, uint, (a & b))
BOTH_WIDTHS(bits_or, uint, a | b)
BOTH_WIDTHS(bits_xor, uint, a ^ b)
BOTH_WIDTHS(bits_not, uint, ~a)

#define PREDICATE_LOGIC(name, expression)                                                          \
    static void name(Warp *warp, const Op *op, Mask mask) {                                        \
        __attribute__((unused)) Mask a = op_predicate(warp, op, 1), b = op_predicate(warp, op, 2); \
        op_set_predicate(warp, op, 0, expression, mask);                                           \
    }
PREDICATE_LOGIC(predicate_and, (a & b))
PREDICATE_LOGIC(predicate_or, a | b)
PREDICATE_LOGIC(predicate_xor, a ^ b)
PREDICATE_LOGIC(predicate_not, ~a)

enum { ADD, SUBTRACT, NEGATE, ABSOLUTE, LEAST, GREATEST, AND, OR, XOR, NOT };

static const struct {
    unsigned sources;
    bool extends;            // the bits above a 16-bit source matter
    Handler *handlers[2][2]; // by sign, then width
    Handler *predicate;
} operations[] = {
    [ADD] = {2, false, {{add32, add64}, {add32, add64}}, NULL},
    [SUBTRACT] = {2, false, {{subtract32, subtract64}, {subtract32, subtract64}}, NULL},
    [NEGATE] = {1, false, {{negate32, negate64}, {negate32, negate64}}, NULL},
    [ABSOLUTE] = {1, true, {{NULL, NULL}, {absolute32, absolute64}}, NULL},
    [LEAST] = {2,
               true,
               {{least_unsigned32, least_unsigned64}, {least_signed32, least_signed64}},
               NULL},
    [GREATEST] = {2,
                  true,
                  {{greatest_unsigned32, greatest_unsigned64},
                   {greatest_signed32, greatest_signed64}},
                  NULL},
    [AND] = {2, false, {{bits_and32, bits_and64}}, predicate_and},
    [OR] = {2, false, {{bits_or32, bits_or64}}, predicate_or},
    [XOR] = {2, false, {{bits_xor32, bits_xor64}}, predicate_xor},
    [NOT] = {1, false, {{bits_not32, bits_not64}}, predicate_not},
};

static void decode_operands(Decoder *decoder, PtxType result, PtxType type, unsigned sources,
                            bool extends) {
    decode_result(decoder, decode_operand(decoder, 0), result);
    for (unsigned i = 1; i <= sources; i++)
        (extends ? decode_extended : decode_source)(decoder, decode_operand(decoder, i), type);
}

static bool decode_operation(Decoder *decoder, int variant) {
    PtxType type = decode_type(decoder);
    Handler *handler =
        type == PTX_PRED ? operations[variant].predicate
        : is_plain_integer(type)
            ? operations[variant].handlers[ptx_type_signed(type)][ptx_type_bytes(type) == 8]
            : NULL;
    if (!handler || decode_operand_count(decoder) != 1 + operations[variant].sources) return false;
    decode_operands(decoder, type, type, operations[variant].sources, operations[variant].extends);
    return decode_emit(decoder, handler, 0);
}

// ---- mul and mad ----

LANEWISE(wide_unsigned, uint64_t, uint32_t, ((uint64_t)a * b))
LANEWISE(wide_signed, int64_t, int32_t, ((int64_t)a * b))
LANEWISE_MIXED(wide_add_unsigned, uint64_t, uint32_t, uint32_t, uint64_t, ((uint64_t)a * b + c))
LANEWISE_MIXED(wide_add_signed, int64_t, int32_t, int32_t, int64_t, ((int64_t)a * b + c))
LANEWISE(high_unsigned, uint32_t, uint32_t, (uint32_t)((uint64_t)a *b >> 32))
LANEWISE(high_signed, int32_t, int32_t, (int32_t)((int64_t)a *b >> 32))

static bool decode_multiply(Decoder *decoder, int adds) {
    enum { LOW, WIDE, HIGH };
    static Handler *const lows[2][2] = {{multiply32, multiply64}, {multiply_add32, multiply_add64}};
    static Handler *const wides[2][2] = {{wide_unsigned, wide_signed},
                                         {wide_add_unsigned, wide_add_signed}};
    int part = decode_choice(decoder, "lo wide hi");
    PtxType type = decode_type(decoder), result = type;
    unsigned bytes = ptx_type_bytes(type);
    if (!is_plain_integer(type) || part < 0 || (part == WIDE && bytes == 8) ||
        (part == HIGH && (adds || bytes != 4)))
        return false;
    if (part == WIDE) result = type + 1; // the next size of the same sign
    decode_operands(decoder, result, type, 2, part == WIDE);
    if (adds) decode_source(decoder, decode_operand(decoder, 3), result);
    if (part == HIGH)
        return decode_emit(decoder, ptx_type_signed(type) ? high_signed : high_unsigned, 0);
    return decode_emit(decoder,
                       part == WIDE && bytes == 4 ? wides[adds][ptx_type_signed(type)]
                                                  : lows[adds][bytes == 8],
                       0);
}

// ---- Shifts, by amounts that may exceed the width ----

LANEWISE(left32, uint32_t, uint32_t, (a << (b & 31)) & -(uint32_t)(b < 32))
LANEWISE(right_unsigned32, uint32_t, uint32_t, (a >> (b & 31)) & -(uint32_t)(b < 32))
LANEWISE_MIXED(right_signed32, int32_t, int32_t, uint32_t, uint32_t, a >> (b < 31 ? b : 31))
LANEWISE_MIXED(left64, uint64_t, uint64_t, uint32_t, uint32_t,
               (a << (uint64_t)(b & 63)) & -(uint64_t)(b < 64))
LANEWISE_MIXED(right_unsigned64, uint64_t, uint64_t, uint32_t, uint32_t,
               (a >> (uint64_t)(b & 63)) & -(uint64_t)(b < 64))
LANEWISE_MIXED(right_signed64, int64_t, int64_t, uint32_t, uint32_t,
               a >> (int64_t)(b < 63 ? b : 63))

// By `detail`, which is less than the width.
BOTH_WIDTHS(left_fixed, uint, a << (unsigned)op->detail)
BOTH_WIDTHS(right_fixed_unsigned, uint, a >> (unsigned)op->detail)
BOTH_WIDTHS(right_fixed_signed, int, a >> (unsigned)op->detail)

static bool decode_shift(Decoder *decoder, int right) {
    static Handler *const shifts[2][3][2] = {
        {{left32, left64}, {right_unsigned32, right_unsigned64}, {right_signed32, right_signed64}},
        {{left_fixed32, left_fixed64},
         {right_fixed_unsigned32, right_fixed_unsigned64},
         {right_fixed_signed32, right_fixed_signed64}},
    };
    PtxType type = decode_type(decoder);
    if (!is_plain_integer(type)) return false;
    const PtxOperand *amount = decode_operand(decoder, 2);
    bool wide = ptx_type_bytes(type) == 8,
         fixed = amount->kind == PTX_INTEGER && amount->value < (wide ? 64 : 32);
    decode_operands(decoder, type, type, 1, right);
    decode_source(decoder, amount, PTX_U32);
    return decode_emit(decoder, shifts[fixed][right ? 1 + ptx_type_signed(type) : 0][wide],
                       amount->value);
}

static const Opcode opcodes[] = {
    {"add", decode_operation, ADD},    {"sub", decode_operation, SUBTRACT},
    {"neg", decode_operation, NEGATE}, {"abs", decode_operation, ABSOLUTE},
    {"min", decode_operation, LEAST},  {"max", decode_operation, GREATEST},
    {"and", decode_operation, AND},    {"or", decode_operation, OR},
    {"xor", decode_operation, XOR},    {"not", decode_operation, NOT},
    {"mul", decode_multiply, false},   {"mad", decode_multiply, true},
    {"shl", decode_shift, false},      {"shr", decode_shift, true},
};
const Family PER_ISA(family_integer) = FAMILY_OF(opcodes);
