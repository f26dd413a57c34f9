// The rarer integer arithmetic: high halves, saturation, carries and packed pairs.
#include "soft/ops/formula.h"

enum { ADD, SUBTRACT, MINIMUM, MAXIMUM, MULTIPLY, MULTIPLY_ADD };
enum { LOW, HIGH };

// Bits of a formula's mode. Below them is one of the operations above.
enum {
    OPERATION = 7,
    TAKE_HIGH = 1 << 3,
    SATURATE = 1 << 4,
    RELU = 1 << 5,
    A_SIGNED = 1 << 6,
    ONLY_24_BITS = 1 << 7,
    CARRY_IN = 1 << 8,
    CARRY_OUT = 1 << 9,
};

static uint64_t integer_product(const FormulaInputs *in) {
    bool is_signed = ptx_type_signed(in->type), narrow = in->mode & ONLY_24_BITS;
    unsigned bits = narrow ? 24 : in->bits;
    unsigned __int128 whole =
        (unsigned __int128)exact_integer(extend_bits(in->a, bits, is_signed), in->type) *
        exact_integer(extend_bits(in->b, bits, is_signed), in->type);
    return in->mode & TAKE_HIGH ? whole >> (narrow ? 16 : bits) : whole;
}

static uint64_t integer_multiply_add(const FormulaInputs *in) {
    if (!(in->mode & SATURATE)) return integer_product(in) + in->c;
    return saturate_to_bits((int32_t)integer_product(in) + (int64_t)in->c, 32, true);
}

static int64_t combine_integers(int64_t a, int64_t b, uint64_t mode) {
    int64_t result;
    switch (mode & OPERATION) {
    case ADD: result = a + b; break;
    case SUBTRACT: result = a - b; break;
    case MINIMUM: result = a < b ? a : b; break;
    default: result = a > b ? a : b;
    }
    if (mode & RELU && result < 0) return 0;
    return mode & SATURATE ? saturate_to_bits(result, 32, true) : result;
}

static uint64_t combine_words(const FormulaInputs *in) {
    return combine_integers(in->a, in->b, in->mode);
}

static uint64_t combine_pairs(const FormulaInputs *in) {
    bool is_signed = in->mode & A_SIGNED;
    uint64_t result = 0;
    for (unsigned at = 0; at < 32; at += 16) {
        int64_t a = extend_bits(in->a >> at, 16, is_signed),
                b = extend_bits(in->b >> at, 16, is_signed);
        result |= (combine_integers(a, b, in->mode) & 0xffff) << at;
    }
    return result;
}

// Division by zero gives all ones, as on the hardware.
static uint64_t integer_quotient(const FormulaInputs *in) {
    if (in->b == 0) return UINT64_MAX;
    if (!ptx_type_signed(in->type)) return in->a / in->b;
    return in->b == UINT64_MAX ? -in->a : (uint64_t)((int64_t)in->a / (int64_t)in->b);
}

static uint64_t integer_remainder(const FormulaInputs *in) {
    return in->b == 0 ? UINT64_MAX : in->a - integer_quotient(in) * in->b;
}

static uint64_t absolute_difference(const FormulaInputs *in) {
    bool less = exact_integer(in->a, in->type) < exact_integer(in->b, in->type);
    return in->c + (less ? in->b - in->a : in->a - in->b);
}

static uint64_t convert_saturating(const FormulaInputs *in) {
    PtxType to = in->mode;
    return saturate_to_bits(exact_integer(in->a, in->type), 8 * ptx_type_bytes(to),
                            ptx_type_signed(to));
}

// The mode is twice the field's width, plus 1 if it is signed.
static uint64_t convert_packing(const FormulaInputs *in) {
    unsigned bits = in->mode / 2;
    uint64_t field = (1u << bits) - 1;
    return in->c << 2 * bits |
           (saturate_to_bits((int64_t)in->a, bits, in->mode & 1) & field) << bits |
           (saturate_to_bits((int64_t)in->b, bits, in->mode & 1) & field);
}

// The detail is a mode, with the type in its upper half. After a subtraction the flag is the
// complement of the borrow, which shows when a program mixes the two kinds of chain.
static void run_carrying(Warp *warp, const Op *op, Mask mask) {
    FormulaInputs in = {.type = op->detail >> 32, .mode = op->detail};
    unsigned bytes = ptx_type_bytes(in.type), operation = in.mode & OPERATION;
    in.bits = 8 * bytes;
    EACH_LANE(lane, mask) {
        uint64_t a = in.a = lane_get(op_lanes(warp, op, 1), bytes, lane);
        uint64_t b = in.b = lane_get(op_lanes(warp, op, 2), bytes, lane);
        if (operation == MULTIPLY_ADD) {
            a = extend_bits(integer_product(&in), in.bits, false);
            b = lane_get(op_lanes(warp, op, 3), bytes, lane);
        }
        if (operation == SUBTRACT) b = extend_bits(~b, in.bits, false);
        bool carry = in.mode & CARRY_IN ? warp->carry >> lane & 1 : operation == SUBTRACT;
        unsigned __int128 sum = (unsigned __int128)a + b + carry;
        lane_set(op_lanes(warp, op, 0), bytes, lane, sum);
        if (in.mode & CARRY_OUT)
            warp->carry = (warp->carry & ~(1u << lane)) | (Mask)(sum >> in.bits) << lane;
    }
}

static bool decode_carrying(Decoder *decoder, int mode) {
    bool multiplies = (mode & OPERATION) == MULTIPLY_ADD;
    if (decode_take(decoder, "cc")) mode |= CARRY_OUT;
    if (multiplies && decode_choice(decoder, "lo hi") == HIGH) mode |= TAKE_HIGH;
    PtxType type = decode_type(decoder);
    if (!(mode & (CARRY_IN | CARRY_OUT)) || !is_integer(type) || ptx_type_bytes(type) < 4)
        return false;
    decode_simple(decoder, type, type, multiplies ? 3 : 2);
    return decode_emit(decoder, run_carrying, (uint64_t)type << 32 | mode);
}

static bool decode_extended_multiply(Decoder *decoder, int mode) {
    int half = decode_choice(decoder, "lo hi");
    if (half == HIGH) mode |= TAKE_HIGH;
    if (decode_take(decoder, "sat")) mode |= SATURATE;
    PtxType type = decode_type(decoder);
    PtxType addend = (mode & OPERATION) == MULTIPLY_ADD ? type : PTX_NO_TYPE;
    return half >= 0 && is_integer(type) &&
           FORMULA(decoder, integer_multiply_add, mode, type, type, type, addend);
}

static bool decode_combine(Decoder *decoder, int mode) {
    if (decode_take(decoder, "sat")) mode |= SATURATE;
    if (decode_take(decoder, "relu")) mode |= RELU;
    int pair = decode_choice(decoder, "u16x2 s16x2");
    if (pair >= 0)
        return FORMULA(decoder, combine_pairs, mode | pair * A_SIGNED, PTX_B32, PTX_B32, PTX_B32);
    return decode_type(decoder) == PTX_S32 &&
           FORMULA(decoder, combine_words, mode, PTX_S32, PTX_S32, PTX_S32);
}

static bool decode_addition(Decoder *decoder, int mode) {
    return decode_take(decoder, "cc") ? decode_carrying(decoder, mode | CARRY_OUT)
                                      : decode_combine(decoder, mode);
}

static bool decode_mad(Decoder *decoder, int mode) {
    return decode_take(decoder, "cc") ? decode_carrying(decoder, mode | CARRY_OUT)
                                      : decode_extended_multiply(decoder, mode);
}

static bool decode_divide(Decoder *decoder, int wants_modulus) {
    PtxType type = decode_type(decoder);
    return is_integer(type) &&
           FORMULA(decoder, wants_modulus ? integer_remainder : integer_quotient, 0, type, type,
                   type);
}

static bool decode_sad(Decoder *decoder, int mode) {
    PtxType type = decode_type(decoder);
    return is_integer(type) && FORMULA(decoder, absolute_difference, mode, type, type, type, type);
}

static bool decode_packing_convert(Decoder *decoder) {
    int field = decode_choice(decoder, "u2 s2 u4 s4 u8 s8 u16 s16");
    if (field < 0 || decode_type(decoder) != PTX_S32) return false;
    PtxType rest = decode_type(decoder);
    return FORMULA(decoder, convert_packing, (4 << field / 2) + field % 2, PTX_B32, PTX_S32,
                   PTX_S32, rest);
}

static bool decode_saturating_convert(Decoder *decoder, int variant) {
    (void)variant;
    if (!decode_take(decoder, "sat")) return false;
    if (decode_take(decoder, "pack")) return decode_packing_convert(decoder);
    PtxType to = decode_type(decoder), from = decode_type(decoder);
    return is_integer(to) && is_integer(from) && FORMULA(decoder, convert_saturating, to, to, from);
}

static const Opcode opcodes[] = {
    {"add", decode_addition, ADD},
    {"sub", decode_addition, SUBTRACT},
    {"min", decode_combine, MINIMUM},
    {"max", decode_combine, MAXIMUM},
    {"mul", decode_extended_multiply, MULTIPLY},
    {"mad", decode_mad, MULTIPLY_ADD},
    {"mul24", decode_extended_multiply, MULTIPLY | ONLY_24_BITS},
    {"mad24", decode_extended_multiply, MULTIPLY_ADD | ONLY_24_BITS},
    {"addc", decode_carrying, ADD | CARRY_IN},
    {"subc", decode_carrying, SUBTRACT | CARRY_IN},
    {"madc", decode_carrying, MULTIPLY_ADD | CARRY_IN},
    {"div", decode_divide, false},
    {"rem", decode_divide, true},
    {"sad", decode_sad, 0},
    {"cvt", decode_saturating_convert, 0},
};
const Family family_integer_extended = FALLBACK_FAMILY_OF(opcodes);
