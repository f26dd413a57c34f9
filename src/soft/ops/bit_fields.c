// Bit fields and bit searches at any width. The common 32-bit forms are in words.c.
#include "soft/ops/formula.h"

static uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t population_count(const FormulaInputs *in) { return __builtin_popcountll(in->a); }

static uint64_t leading_zeros(const FormulaInputs *in) {
    return in->a ? __builtin_clzll(in->a) - (64 - in->bits) : in->bits;
}

static uint64_t logical_not(const FormulaInputs *in) { return !in->a; }

static uint64_t reverse_bits(const FormulaInputs *in) {
    uint64_t result = 0;
    for (unsigned i = 0; i < in->bits; i++) result = result << 1 | (in->a >> i & 1);
    return result;
}

// The highest bit that differs from the sign; with a mode, its distance from the top.
static uint64_t find_highest_bit(const FormulaInputs *in) {
    uint64_t a = exact_integer(in->a, in->type) < 0 ? ~in->a : in->a;
    if (!a) return UINT32_MAX;
    unsigned position = 63 - __builtin_clzll(a);
    return in->mode ? in->bits - 1 - position : position;
}

// Only the 32-bit instructions ignore all but the low byte of a position or length.
static unsigned field_number(const FormulaInputs *in, uint64_t value) {
    return in->bits == 32 ? value & 0xff : value > 64 ? 64 : value;
}

static uint64_t extract_field(const FormulaInputs *in) {
    unsigned position = field_number(in, in->b), length = field_number(in, in->c);
    if (length == 0) return 0;
    uint64_t shifted = exact_integer(in->a, in->type) >> (position < 64 ? position : 64);
    return extend_bits(shifted, length < 64 ? length : 64, ptx_type_signed(in->type));
}

static uint64_t insert_field(const FormulaInputs *in) {
    unsigned position = field_number(in, in->c);
    if (position >= in->bits) return in->b;
    uint64_t field = low_bits(field_number(in, in->d)) << position;
    return (in->b & ~field) | (in->a << position & field);
}

// The mode is 1 for .wrap, and 0 for .clamp.
static unsigned clamped_or_wrapped_amount(const FormulaInputs *in, uint64_t value) {
    return in->mode ? value & 31 : value > 32 ? 32 : value;
}

static uint64_t make_mask(const FormulaInputs *in) {
    return low_bits(clamped_or_wrapped_amount(in, in->b)) << clamped_or_wrapped_amount(in, in->a);
}

static uint64_t extend_field(const FormulaInputs *in) {
    unsigned bits = clamped_or_wrapped_amount(in, in->b);
    return bits ? extend_bits(in->a, bits, ptx_type_signed(in->type)) : 0;
}

// The c-th set bit of a, counting from bit b upwards, or downwards if c is negative.
static uint64_t find_nth_bit(const FormulaInputs *in) {
    int64_t left = (int64_t)in->c, step = left < 0 ? -1 : 1;
    if (left == 0) return in->b < 32 && in->a >> in->b & 1 ? in->b : UINT32_MAX;
    for (uint64_t at = in->b; at < 32; at += step)
        if (in->a >> at & 1 && (left -= step) == 0) return at;
    return UINT32_MAX;
}

// Each of prmt's modes is four fixed selectors.
static uint64_t permute_by_mode(const FormulaInputs *in) {
    static const uint16_t selectors[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    uint64_t bytes = in->b << 32 | in->a, result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= (bytes >> 8 * (selectors[in->mode][in->c & 3] >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

enum { POPC, CLZ, CNOT, BREV, BFIND, BFE, BFI, BMSK, SZEXT, FNS, PRMT };

static bool decode_bits(Decoder *decoder, int which) {
    PtxType type = decode_type(decoder), word = PTX_U32;
    if (!is_integer(type)) return false;
    switch (which) {
    case POPC: return FORMULA(decoder, population_count, 0, word, type);
    case CLZ: return FORMULA(decoder, leading_zeros, 0, word, type);
    case CNOT: return FORMULA(decoder, logical_not, 0, type, type);
    case BREV: return FORMULA(decoder, reverse_bits, 0, type, type);
    case BFIND:
        return FORMULA(decoder, find_highest_bit, decode_take(decoder, "shiftamt"), word, type);
    case BFE: return FORMULA(decoder, extract_field, 0, type, type, word, word);
    case BFI: return FORMULA(decoder, insert_field, 0, type, type, type, word, word);
    case FNS: return FORMULA(decoder, find_nth_bit, 0, word, word, word, PTX_S32);
    default: break;
    }
    int mode = decode_choice(decoder, which == PRMT ? "f4e b4e rc8 ecl ecr rc16" : "clamp wrap");
    if (mode < 0) return false;
    if (which == PRMT) return FORMULA(decoder, permute_by_mode, mode, word, word, word, word);
    return FORMULA(decoder, which == BMSK ? make_mask : extend_field, mode, type, type, word);
}

static const Opcode opcodes[] = {
    {"popc", decode_bits, POPC}, {"clz", decode_bits, CLZ},     {"cnot", decode_bits, CNOT},
    {"brev", decode_bits, BREV}, {"bfind", decode_bits, BFIND}, {"bfe", decode_bits, BFE},
    {"bfi", decode_bits, BFI},   {"bmsk", decode_bits, BMSK},   {"szext", decode_bits, SZEXT},
    {"fns", decode_bits, FNS},   {"prmt", decode_bits, PRMT},
};
const Family family_bit_fields = FALLBACK_FAMILY_OF(opcodes);
