// Arithmetic on f16 and bf16, alone or in pairs. It is done in doubles and rounded once.
#include "soft/ops/approximate.h"
#include "soft/ops/reals.h"

enum { ADD, SUB, MUL, FMA, MIN, MAX, ABS, NEG, EX2, TANH };

typedef struct {
    FloatFormat format;
    double least; // with .ftz, the least normal value; otherwise 0
    unsigned which, sources, bits, how;
    bool saturate, relu;
} HalfOp;

// a + b, made odd in its last digit if it is inexact, so that rounding it again is harmless.
LANES_INLINE double sticky_sum(double a, double b) {
    double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    uint64_t bits = double_bits(sum), towards_zero = bits - ((bits ^ double_bits(error)) >> 63);
    return fabs(error) > 0 ? bits_double(towards_zero | 1) : sum;
}

static void compute_half_operation(const HalfOp *half, double *restrict a, const double *restrict b,
                                   const double *restrict c) {
    unsigned how = half->how;
    switch (half->which) {
    case ADD: ALL_LANES_DO(lane) a[lane] += b[lane]; break;
    case SUB: ALL_LANES_DO(lane) a[lane] -= b[lane]; break;
    case MUL: ALL_LANES_DO(lane) a[lane] *= b[lane]; break;
    case FMA: ALL_LANES_DO(lane) a[lane] = sticky_sum(a[lane] * b[lane], c[lane]); break;
    case ABS: ALL_LANES_DO(lane) a[lane] = fabs(a[lane]); break;
    case NEG: ALL_LANES_DO(lane) a[lane] = -a[lane]; break;
    case EX2: ALL_LANES_DO(lane) a[lane] = approximate_exp2(a[lane]); break;
    case TANH: ALL_LANES_DO(lane) a[lane] = tanh(a[lane]); break;
    default: ALL_LANES_DO(lane) a[lane] = min_or_max(a[lane], b[lane], how);
    }
    if (half->saturate) ALL_LANES_DO(lane) a[lane] = clamp_to_unit(a[lane]);
    if (half->relu) ALL_LANES_DO(lane) a[lane] = clamp_below_zero(a[lane]);
}

static void run_half(Warp *warp, const Op *op, Mask mask) {
    const HalfOp half = *(const HalfOp *)op->data;
    LANES_ALIGNED uint32_t results[WARP_LANES] = {0};
    LANES_ALIGNED double values[3][WARP_LANES] = {0};
    for (unsigned at = 0; at < half.bits; at += 16) {
        for (unsigned i = 0; i < half.sources; i++) {
            const uint32_t *source = op_lanes(warp, op, 1 + i);
            ALL_LANES_DO(lane) {
                values[i][lane] =
                    flush_below(format_decode(&half.format, source[lane] >> at), half.least);
            }
        }
        compute_half_operation(&half, values[0], values[1], values[2]);
        ALL_LANES_DO(lane) {
            double value = flush_below(values[0][lane], half.least);
            results[lane] |= (uint32_t)format_encode(&half.format, value, half.format.infinity)
                             << at;
        }
    }
    lanes_write(op_lanes(warp, op, 0), results, sizeof *results, mask);
}

static bool decode_half(Decoder *decoder, int which) {
    PtxType type = decode_type(decoder);
    if (!is_half(type)) return false;
    HalfOp half = {.format = format_of_type(type),
                   .which = which,
                   .sources = which == FMA   ? 3
                              : which <= MAX ? 2
                                             : 1,
                   .bits = 8 * ptx_type_bytes(type),
                   .how = decode_extreme_modifiers(decoder) | (which == MAX ? EXTREME_MAX : 0),
                   .saturate = decode_take(decoder, "sat"),
                   .relu = decode_take(decoder, "relu")};
    if (decode_take(decoder, "ftz")) half.least = half.format.least_normal;
    decode_take(decoder, which >= EX2 ? "approx" : "rn");
    decode_simple(decoder, type, type, half.sources);
    static const Count counts[] = {COUNT_HALF_ADDS, COUNT_HALF_ADDS, COUNT_HALF_MULTIPLIES,
                                   COUNT_HALF_FMAS};
    static const Count pairs[] = {COUNT_HALF_PAIR_ADDS, COUNT_HALF_PAIR_ADDS,
                                  COUNT_HALF_PAIR_MULTIPLIES, COUNT_HALF_PAIR_FMAS};
    if (which <= FMA) decode_count(decoder, counts[which], 1);
    if (which <= FMA && half.bits > 16) decode_count(decoder, pairs[which], 1);
    return decode_emit(decoder, run_half, decode_keep(decoder, &half, sizeof half));
}

static const Opcode opcodes[] = {
    {"add", decode_half, ADD},   {"sub", decode_half, SUB}, {"mul", decode_half, MUL},
    {"fma", decode_half, FMA},   {"min", decode_half, MIN}, {"max", decode_half, MAX},
    {"abs", decode_half, ABS},   {"neg", decode_half, NEG}, {"ex2", decode_half, EX2},
    {"tanh", decode_half, TANH},
};
const Family PER_ISA(family_half) = FALLBACK_FAMILY_OF(opcodes);
