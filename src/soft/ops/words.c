// Division, dot products and bit manipulation in their common 32-bit forms.
#include "soft/code/lanes.h"
#include "soft/decode/family.h"

// A double holds the quotient of two words closely enough that truncating it is exact.
LANES_INLINE uint32_t unsigned_quotient(uint32_t a, uint32_t b) {
    return (uint32_t)((double)a / (double)(b + !b));
}

LANES_INLINE uint32_t magnitude(int32_t a) { return a < 0 ? -(uint32_t)a : (uint32_t)a; }

LANES_INLINE uint32_t signed_quotient(int32_t a, int32_t b) {
    uint32_t size = unsigned_quotient(magnitude(a), magnitude(b));
    return (a ^ b) < 0 ? -size : size;
}

// Division by zero gives all ones, as on the hardware.
LANEWISE(run_div_u32, uint32_t, uint32_t, unsigned_quotient(a, b) | -!b)
LANEWISE(run_rem_u32, uint32_t, uint32_t, (a - unsigned_quotient(a, b) * b) | -!b)
LANEWISE(run_div_s32, uint32_t, int32_t, signed_quotient(a, b) | -!b)
LANEWISE(run_rem_s32, uint32_t, int32_t, (a - signed_quotient(a, b) * b) | -!b)

LANES_INLINE uint32_t swap_bits(uint32_t a, uint32_t lower, unsigned by) {
    return (a & lower) << by | (a >> by & lower);
}

LANES_INLINE uint32_t reverse_word(uint32_t a) {
    a = swap_bits(swap_bits(swap_bits(a, 0x55555555, 1), 0x33333333, 2), 0x0f0f0f0f, 4);
    return __builtin_bswap32(a);
}

LANES_INLINE uint32_t shift_left(uint32_t a, uint32_t by) { return by < 32 ? a << (by & 31) : 0; }
LANES_INLINE uint32_t shift_right(uint32_t a, uint32_t by) { return by < 32 ? a >> (by & 31) : 0; }
LANES_INLINE uint32_t low_bits(uint32_t count) { return ~shift_left(UINT32_MAX, count & 0xff); }

LANES_INLINE uint32_t insert_word_field(uint32_t a, uint32_t b, uint32_t position,
                                        uint32_t length) {
    uint32_t field = shift_left(low_bits(length), position & 0xff);
    return (b & ~field) | (a << (position & 31) & field);
}

// The detail masks the amount: with 31 for .wrap.
LANES_INLINE uint32_t funnel_amount(const Op *op, uint32_t by) {
    by &= (uint32_t)op->detail;
    return by < 32 ? by : 32;
}

LANES_INLINE uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t right) {
    return shift_right(low, right) | shift_left(high, 32 - right);
}

LANES_INLINE uint32_t select_byte(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
    return selector & 8 ? -(byte >> 7) & 0xff : byte;
}

// Bit `row` of lop3's table, in every bit.
LANES_INLINE uint32_t truth_table_row(const Op *op, unsigned row) {
    return -((uint32_t)op->detail >> row & 1);
}
LANES_INLINE uint32_t choose_bits(uint32_t by, uint32_t one, uint32_t zero) {
    return (by & one) | (~by & zero);
}
LANES_INLINE uint32_t look_up_truth(const Op *op, unsigned row, uint32_t b, uint32_t c) {
    return choose_bits(b,
                       choose_bits(c, truth_table_row(op, row + 3), truth_table_row(op, row + 2)),
                       choose_bits(c, truth_table_row(op, row + 1), truth_table_row(op, row)));
}

LANEWISE(run_popc, uint32_t, uint32_t, __builtin_popcount(a))
LANEWISE(run_clz, uint32_t, uint32_t, __builtin_clz(a | 1) + !a)
LANEWISE(run_bfind, uint32_t, uint32_t, 31 - __builtin_clz(a | 1) - !a)
LANEWISE(run_bfind_shift, uint32_t, uint32_t, __builtin_clz(a | 1) | -!a)
LANEWISE(run_brev, uint32_t, uint32_t, reverse_word(a))
LANEWISE(run_bfe, uint32_t, uint32_t, shift_right(a, b & 0xff) & low_bits(c))
LANEWISE(run_shf_left, uint32_t, uint32_t, funnel_shift(a, b, 32 - funnel_amount(op, c)))
LANEWISE(run_shf_right, uint32_t, uint32_t, funnel_shift(a, b, funnel_amount(op, c)))
LANEWISE(run_lop3, uint32_t, uint32_t,
         choose_bits(a, look_up_truth(op, 4, b, c), look_up_truth(op, 0, b, c)))
LANEWISE(run_mul24_u32, uint32_t, uint32_t, (a & 0xffffff) * (b & 0xffffff))
LANEWISE(run_mul24_s32, uint32_t, uint32_t,
         (uint32_t)((int32_t)(a << 8) >> 8) * ((int32_t)(b << 8) >> 8))
LANEWISE(run_prmt, uint32_t, uint32_t,
         select_byte(a, b, c) | select_byte(a, b, c >> 4) << 8 | select_byte(a, b, c >> 8) << 16 |
             select_byte(a, b, c >> 12) << 24)

ALGEBRA_OF_HANDLERS({run_div_u32, .algebra = ALGEBRA_QUOTIENT},
                    {run_div_s32, .algebra = ALGEBRA_QUOTIENT},
                    {run_rem_u32, .algebra = ALGEBRA_REMAINDER},
                    {run_rem_s32, .algebra = ALGEBRA_REMAINDER})

static void run_bfi(Warp *warp, const Op *op, Mask mask) {
    const uint32_t *as = op_lanes(warp, op, 1), *bs = op_lanes(warp, op, 2),
                   *cs = op_lanes(warp, op, 3), *lengths = op_lanes(warp, op, 4);
    LANES_COMPUTE(uint32_t, uint32_t, uint32_t, uint32_t, insert_word_field(a, b, c, lengths[lane]))
    lanes_write(op_result(warp, op, 0), results, sizeof *results, mask);
}

enum { DIV, REM, MUL24, POPC, CLZ, BFIND, BFIND_SHIFT, BREV, BFE, BFI, PRMT };

static bool decode_word(Decoder *decoder, int which) {
    static const struct {
        Handler *run_unsigned, *run_signed;
        unsigned sources;
    } forms[] = {
        [DIV] = {run_div_u32, run_div_s32, 2},
        [REM] = {run_rem_u32, run_rem_s32, 2},
        [MUL24] = {run_mul24_u32, run_mul24_s32, 2},
        [POPC] = {run_popc, NULL, 1},
        [CLZ] = {run_clz, NULL, 1},
        [BFIND] = {run_bfind, NULL, 1},
        [BFIND_SHIFT] = {run_bfind_shift, NULL, 1},
        [BREV] = {run_brev, NULL, 1},
        [BFE] = {run_bfe, NULL, 3},
        [BFI] = {run_bfi, NULL, 4},
        [PRMT] = {run_prmt, NULL, 3},
    };
    if (which == MUL24 && !decode_take(decoder, "lo")) return false;
    if (which == BFIND && decode_take(decoder, "shiftamt")) which = BFIND_SHIFT;
    PtxType type = decode_type(decoder);
    Handler *run = type == PTX_S32 ? forms[which].run_signed : forms[which].run_unsigned;
    if (!run || (type != PTX_B32 && type != PTX_U32 && type != PTX_S32)) return false;
    decode_simple(decoder, type, type, forms[which].sources);
    return decode_emit(decoder, run, 0);
}

static bool decode_funnel(Decoder *decoder, int variant) {
    (void)variant;
    int right = decode_choice(decoder, "l r"), wrap = decode_choice(decoder, "clamp wrap");
    decode_simple(decoder, PTX_B32, PTX_B32, 3);
    return right >= 0 && wrap >= 0 && decode_type(decoder) == PTX_B32 &&
           decode_emit(decoder, right ? run_shf_right : run_shf_left, wrap ? 31 : UINT32_MAX);
}

static bool decode_lop3(Decoder *decoder, int variant) {
    (void)variant;
    decode_result(decoder, decode_operand(decoder, 0), PTX_B32);
    for (unsigned i = 1; i <= 3; i++) decode_source(decoder, decode_operand(decoder, i), PTX_B32);
    const PtxOperand *table = decode_operand(decoder, 4);
    return table->kind == PTX_INTEGER && decode_type(decoder) == PTX_B32 &&
           decode_emit(decoder, run_lop3, table->value);
}

// ---- Dot products: of a's two halves or four bytes with bytes of b ----

enum { A_SIGNED = 1, B_SIGNED = 2, UPPER_BYTES = 16 };

LANES_INLINE uint32_t extended_field(uint32_t word, unsigned index, unsigned bits, bool is_signed) {
    uint32_t sign = (uint32_t)is_signed << (bits - 1);
    return ((word >> index * bits & ((1U << bits) - 1)) ^ sign) - sign;
}

LANES_INLINE uint32_t dot_product(uint32_t a, uint32_t b, unsigned count, uint32_t how) {
    uint32_t sum = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < count; i++)
        sum += extended_field(a, i, 32 / count, how & A_SIGNED) *
               extended_field(b >> (how & UPPER_BYTES), i, 8, how & B_SIGNED);
    return sum;
}

LANEWISE(run_dp2a, uint32_t, uint32_t, c + dot_product(a, b, 2, op->detail))
LANEWISE(run_dp4a, uint32_t, uint32_t, c + dot_product(a, b, 4, op->detail))

static bool decode_dot_product(Decoder *decoder, int count) {
    unsigned how = count == 2 && decode_choice(decoder, "lo hi") == 1 ? UPPER_BYTES : 0;
    if (decode_type(decoder) == PTX_S32) how |= A_SIGNED;
    if (decode_type(decoder) == PTX_S32) how |= B_SIGNED;
    decode_simple(decoder, PTX_B32, PTX_B32, 3);
    return decode_emit(decoder, count == 2 ? run_dp2a : run_dp4a, how);
}

static const Opcode opcodes[] = {
    {"div", decode_word, DIV},       {"rem", decode_word, REM},       {"mul24", decode_word, MUL24},
    {"popc", decode_word, POPC},     {"clz", decode_word, CLZ},       {"bfind", decode_word, BFIND},
    {"brev", decode_word, BREV},     {"bfe", decode_word, BFE},       {"bfi", decode_word, BFI},
    {"prmt", decode_word, PRMT},     {"shf", decode_funnel, 0},       {"lop3", decode_lop3, 0},
    {"dp2a", decode_dot_product, 2}, {"dp4a", decode_dot_product, 4},
};
const Family PER_ISA(family_words) = FAMILY_OF(opcodes);
