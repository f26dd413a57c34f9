// Plain integer arithmetic, logic and shifts.
#include "soft/code/lanes.h"
#include "soft/ops/extend.h"

#define BOTH_WIDTHS(narrow, wide, sign, expression)      \
    LANEWISE(narrow, sign##32_t, sign##32_t, expression) \
    LANEWISE(wide, sign##64_t, sign##64_t, expression)

BOTH_WIDTHS(add_integer32, add_integer64, uint, a + b)
BOTH_WIDTHS(subtract_integer32, subtract_integer64, uint, a - b)
BOTH_WIDTHS(multiply_integer32, multiply_integer64, uint, (a * b))
BOTH_WIDTHS(multiply_add_integer32, multiply_add_integer64, uint, (a * b + c))
BOTH_WIDTHS(negate_integer32, negate_integer64, uint, -a)
BOTH_WIDTHS(absolute_integer32, absolute_integer64, int, a < 0 ? -a : a)
BOTH_WIDTHS(least_unsigned32, least_unsigned64, uint, a < b ? a : b)
BOTH_WIDTHS(least_signed32, least_signed64, int, a < b ? a : b)
BOTH_WIDTHS(greatest_unsigned32, greatest_unsigned64, uint, a > b ? a : b)
BOTH_WIDTHS(greatest_signed32, greatest_signed64, int, a > b ? a : b)
BOTH_WIDTHS(bits_and32, bits_and64, uint, (a & b))
BOTH_WIDTHS(bits_or32, bits_or64, uint, a | b)
BOTH_WIDTHS(bits_xor32, bits_xor64, uint, a ^ b)
BOTH_WIDTHS(bits_not32, bits_not64, uint, ~a)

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
    [ADD] = {2, false, {{add_integer32, add_integer64}, {add_integer32, add_integer64}}, NULL},
    [SUBTRACT] = {2,
                  false,
                  {{subtract_integer32, subtract_integer64},
                   {subtract_integer32, subtract_integer64}},
                  NULL},
    [NEGATE] = {1,
                false,
                {{negate_integer32, negate_integer64}, {negate_integer32, negate_integer64}},
                NULL},
    [ABSOLUTE] = {1, true, {{NULL, NULL}, {absolute_integer32, absolute_integer64}}, NULL},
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

static void decode_integer_operands(Decoder *decoder, PtxType result, PtxType type,
                                    unsigned sources, bool extends) {
    decode_result(decoder, decode_operand(decoder, 0), result);
    for (unsigned i = 1; i <= sources; i++)
        (extends ? decode_extended : decode_source)(decoder, decode_operand(decoder, i), type);
}

static bool decode_integer_operation(Decoder *decoder, int variant) {
    PtxType type = decode_type(decoder);
    Handler *handler =
        type == PTX_PRED ? operations[variant].predicate
        : is_plain_integer(type)
            ? operations[variant].handlers[ptx_type_signed(type)][ptx_type_bytes(type) == 8]
            : NULL;
    if (!handler || decode_operand_count(decoder) != 1 + operations[variant].sources) return false;
    decode_integer_operands(decoder, type, type, operations[variant].sources,
                            operations[variant].extends);
    return decode_emit(decoder, handler, 0);
}

// ---- mul and mad ----

LANEWISE(multiply_wide_unsigned, uint64_t, uint32_t, ((uint64_t)a * b))
LANEWISE(multiply_wide_signed, int64_t, int32_t, ((int64_t)a * b))
LANEWISE_MIXED(multiply_wide_add_unsigned, uint64_t, uint32_t, uint32_t, uint64_t,
               ((uint64_t)a * b + c))
LANEWISE_MIXED(multiply_wide_add_signed, int64_t, int32_t, int32_t, int64_t, ((int64_t)a * b + c))
LANEWISE(multiply_high_unsigned, uint32_t, uint32_t, (uint32_t)((uint64_t)a *b >> 32))
LANEWISE(multiply_high_signed, int32_t, int32_t, (int32_t)((int64_t)a *b >> 32))

static bool decode_multiply(Decoder *decoder, int adds) {
    enum { LOW, WIDE, HIGH };
    static Handler *const lows[2][2] = {{multiply_integer32, multiply_integer64},
                                        {multiply_add_integer32, multiply_add_integer64}};
    static Handler *const wides[2][2] = {{multiply_wide_unsigned, multiply_wide_signed},
                                         {multiply_wide_add_unsigned, multiply_wide_add_signed}};
    int part = decode_choice(decoder, "lo wide hi");
    PtxType type = decode_type(decoder), result = type;
    unsigned bytes = ptx_type_bytes(type);
    if (!is_plain_integer(type) || part < 0 || (part == WIDE && bytes == 8) ||
        (part == HIGH && (adds || bytes != 4)))
        return false;
    if (part == WIDE) result = type + 1; // the next size of the same sign
    decode_integer_operands(decoder, result, type, 2, part == WIDE);
    if (adds) decode_source(decoder, decode_operand(decoder, 3), result);
    if (part == HIGH)
        return decode_emit(
            decoder, ptx_type_signed(type) ? multiply_high_signed : multiply_high_unsigned, 0);
    return decode_emit(decoder,
                       part == WIDE && bytes == 4 ? wides[adds][ptx_type_signed(type)]
                                                  : lows[adds][bytes == 8],
                       0);
}

// ---- Shifts, by amounts that may exceed the width ----

LANEWISE(shift_left32, uint32_t, uint32_t, (a << (b & 31)) & -(uint32_t)(b < 32))
LANEWISE(shift_right_unsigned32, uint32_t, uint32_t, (a >> (b & 31)) & -(uint32_t)(b < 32))
LANEWISE_MIXED(shift_right_signed32, int32_t, int32_t, uint32_t, uint32_t, a >> (b < 31 ? b : 31))
LANEWISE_MIXED(shift_left64, uint64_t, uint64_t, uint32_t, uint32_t,
               (a << (uint64_t)(b & 63)) & -(uint64_t)(b < 64))
LANEWISE_MIXED(shift_right_unsigned64, uint64_t, uint64_t, uint32_t, uint32_t,
               (a >> (uint64_t)(b & 63)) & -(uint64_t)(b < 64))
LANEWISE_MIXED(shift_right_signed64, int64_t, int64_t, uint32_t, uint32_t,
               a >> (int64_t)(b < 63 ? b : 63))

// By `detail`, which is less than the width.
BOTH_WIDTHS(shift_left_fixed32, shift_left_fixed64, uint, a << (unsigned)op->detail)
BOTH_WIDTHS(shift_right_fixed_unsigned32, shift_right_fixed_unsigned64, uint,
            a >> (unsigned)op->detail)
BOTH_WIDTHS(shift_right_fixed_signed32, shift_right_fixed_signed64, int, a >> (unsigned)op->detail)

static bool decode_shift(Decoder *decoder, int right) {
    static Handler *const shifts[2][3][2] = {
        {{shift_left32, shift_left64},
         {shift_right_unsigned32, shift_right_unsigned64},
         {shift_right_signed32, shift_right_signed64}},
        {{shift_left_fixed32, shift_left_fixed64},
         {shift_right_fixed_unsigned32, shift_right_fixed_unsigned64},
         {shift_right_fixed_signed32, shift_right_fixed_signed64}},
    };
    PtxType type = decode_type(decoder);
    if (!is_plain_integer(type)) return false;
    const PtxOperand *amount = decode_operand(decoder, 2);
    bool wide = ptx_type_bytes(type) == 8,
         fixed = amount->kind == PTX_INTEGER && amount->value < (wide ? 64 : 32);
    decode_integer_operands(decoder, type, type, 1, right);
    decode_source(decoder, amount, PTX_U32);
    return decode_emit(decoder, shifts[fixed][right ? 1 + ptx_type_signed(type) : 0][wide],
                       amount->value);
}

ALGEBRA_OF_HANDLERS({add_integer32, .algebra = ALGEBRA_ADD},
                    {add_integer64, .algebra = ALGEBRA_ADD},
                    {subtract_integer32, .algebra = ALGEBRA_SUBTRACT},
                    {subtract_integer64, .algebra = ALGEBRA_SUBTRACT},
                    {negate_integer32, .algebra = ALGEBRA_NEGATE},
                    {negate_integer64, .algebra = ALGEBRA_NEGATE},
                    {bits_not32, .algebra = ALGEBRA_NOT}, {bits_not64, .algebra = ALGEBRA_NOT},
                    {multiply_integer32, .algebra = ALGEBRA_MULTIPLY},
                    {multiply_integer64, .algebra = ALGEBRA_MULTIPLY},
                    {multiply_add_integer32, .algebra = ALGEBRA_MULTIPLY},
                    {multiply_add_integer64, .algebra = ALGEBRA_MULTIPLY},
                    {shift_left_fixed32, .algebra = ALGEBRA_SHIFT_LEFT},
                    {shift_left_fixed64, .algebra = ALGEBRA_SHIFT_LEFT},
                    {shift_right_fixed_unsigned32, .algebra = ALGEBRA_SHIFT_RIGHT_UNSIGNED},
                    {shift_right_fixed_signed32, .algebra = ALGEBRA_SHIFT_RIGHT_SIGNED},
                    {multiply_wide_unsigned, .algebra = ALGEBRA_WIDEN_UNSIGNED},
                    {multiply_wide_add_unsigned, .algebra = ALGEBRA_WIDEN_UNSIGNED},
                    {multiply_wide_signed, .algebra = ALGEBRA_WIDEN_SIGNED},
                    {multiply_wide_add_signed, .algebra = ALGEBRA_WIDEN_SIGNED},
                    {bits_and32, .algebra = ALGEBRA_AND}, {bits_and64, .algebra = ALGEBRA_AND},
                    {bits_or32, .algebra = ALGEBRA_OR}, {bits_or64, .algebra = ALGEBRA_OR},
                    {least_unsigned32, .algebra = ALGEBRA_LEAST_UNSIGNED},
                    {least_unsigned64, .algebra = ALGEBRA_LEAST_UNSIGNED},
                    {least_signed32, .algebra = ALGEBRA_LEAST_SIGNED},
                    {least_signed64, .algebra = ALGEBRA_LEAST_SIGNED},
                    {greatest_unsigned32, .algebra = ALGEBRA_GREATEST_UNSIGNED},
                    {greatest_unsigned64, .algebra = ALGEBRA_GREATEST_UNSIGNED},
                    {greatest_signed32, .algebra = ALGEBRA_GREATEST_SIGNED},
                    {greatest_signed64, .algebra = ALGEBRA_GREATEST_SIGNED},
                    {predicate_and, .algebra = ALGEBRA_PREDICATE_AND},
                    {predicate_or, .algebra = ALGEBRA_PREDICATE_OR},
                    {predicate_xor, .algebra = ALGEBRA_PREDICATE_XOR},
                    {predicate_not, .algebra = ALGEBRA_PREDICATE_NOT})

static const Opcode opcodes[] = {
    {"add", decode_integer_operation, ADD},
    {"sub", decode_integer_operation, SUBTRACT},
    {"neg", decode_integer_operation, NEGATE},
    {"abs", decode_integer_operation, ABSOLUTE},
    {"min", decode_integer_operation, LEAST},
    {"max", decode_integer_operation, GREATEST},
    {"and", decode_integer_operation, AND},
    {"or", decode_integer_operation, OR},
    {"xor", decode_integer_operation, XOR},
    {"not", decode_integer_operation, NOT},
    {"mul", decode_multiply, false},
    {"mad", decode_multiply, true},
    {"shl", decode_shift, false},
    {"shr", decode_shift, true},
};
const Family PER_ISA(family_integer) = FAMILY_OF(opcodes);
