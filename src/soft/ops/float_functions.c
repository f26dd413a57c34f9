// Single and double precision beyond plain sums and products: rounding modes, saturation,
// division, roots, signs, extremes and the approximate functions.
#include "soft/ops/approximate.h"
#include "soft/ops/flush.h"
#include "soft/ops/reals.h"

typedef struct {
    Handler *run;
    uint32_t subnormal_bits; // those that a subnormal float keeps: with .ftz, just its sign
    int rounding;
    unsigned how; // for min_or_max
    bool saturate;
} FloatMode;

LANES_INLINE uint32_t flush_by_mode(const Op *op, uint32_t bits) {
    uint32_t kept = ((const FloatMode *)op->data)->subnormal_bits;
    return bits & (bits & 0x7f800000 ? UINT32_MAX : kept);
}

// Defines a handler whose `expression` is of the floats x, y and z.
#define SINGLE(name, expression)                                                             \
    LANES_INLINE float name##_lane(float x, __attribute__((unused)) float y,                 \
                                   __attribute__((unused)) float z) {                        \
        return expression;                                                                   \
    }                                                                                        \
    LANEWISE(name, uint32_t, uint32_t,                                                       \
             flush_by_mode(op, canonical_float(name##_lane(bits_float(flush_by_mode(op, a)), \
                                                           bits_float(flush_by_mode(op, b)), \
                                                           bits_float(flush_by_mode(op, c))))))

LANES_INLINE float single_extreme(float x, float y, bool maximum) {
    uint32_t tie = maximum ? float_bits(x) & float_bits(y) : float_bits(x) | float_bits(y);
    float best = ((maximum ? x > y : x < y) | (y != y)) ? x : y;
    return x == y ? bits_float(tie) : best;
}

SINGLE(run_add_f32, x + y)
SINGLE(run_sub_f32, x - y)
SINGLE(run_mul_f32, (x * y))
SINGLE(run_fma_f32, fmaf(x, y, z))
SINGLE(run_mul_ftz, flush_product(x *y, 2 * x * y))
SINGLE(run_fma_ftz, flush_product(fmaf(x, y, z), fmaf(2 * x, y, 2 * z)))
SINGLE(run_div_f32, x / y)
SINGLE(run_rcp_f32, 1 / x)
SINGLE(run_sqrt_f32, sqrtf(x))
SINGLE(run_abs_f32, fabsf(x))
SINGLE(run_neg_f32, -x)
SINGLE(run_min_f32, single_extreme(x, y, false))
SINGLE(run_max_f32, single_extreme(x, y, true))
SINGLE(run_rsqrt_f32, 1 / sqrtf(x))
SINGLE(run_ex2_f32, approximate_exp2(x))
SINGLE(run_lg2_f32, approximate_log2(x))
SINGLE(run_sin_f32, approximate_sine(x, 0))
SINGLE(run_cos_f32, approximate_sine(x, 0.25))
SINGLE(run_tanh_f32, tanhf(x))
SINGLE(run_div_approximate, fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y)
LANEWISE(run_copysign_f32, float, float, copysignf(b, a))
LANEWISE(run_extreme_f32, uint32_t, uint32_t,
         canonical_float(min_or_max(bits_float(flush_by_mode(op, a)),
                                    bits_float(flush_by_mode(op, b)),
                                    ((const FloatMode *)op->data)->how)))

LANEWISE(run_add_f64, double, double, a + b)
LANEWISE(run_sub_f64, double, double, a - b)
LANEWISE(run_mul_f64, double, double, (a * b))
LANEWISE(run_fma_f64, double, double, fma(a, b, c))
LANEWISE(run_div_f64, double, double, a / b)
LANEWISE(run_rcp_f64, double, double, 1 / a)
LANEWISE(run_sqrt_f64, double, double, sqrt(a))
LANEWISE(run_abs_f64, double, double, a != a ? quiet_nan(a) : fabs(a))
LANEWISE(run_neg_f64, double, double, a != a ? quiet_nan(a) : -a)
LANEWISE(run_min_f64, double, double, quiet_nan(min_or_max(a, b, 0)))
LANEWISE(run_max_f64, double, double, quiet_nan(min_or_max(a, b, EXTREME_MAX)))
LANEWISE(run_rsqrt_f64, double, double, 1 / sqrt(a))
LANEWISE(run_copysign_f64, double, double, copysign(b, a))

// The .approx.ftz.f64 instructions read and write only a double's upper word.
LANES_INLINE double upper_word(double a) {
    double upper = flush_below(bits_double(double_bits(a) >> 32 << 32), 0x1p-1022);
    return upper != upper ? bits_double(UINT64_C(0x7fffffff) << 32) : upper;
}
LANEWISE(run_rcp_coarse, double, double, upper_word(1 / upper_word(a)))
LANEWISE(run_rsqrt_coarse, double, double, upper_word(1 / sqrt(upper_word(a))))

static void run_modified_float(Warp *warp, const Op *op, Mask mask) {
    const FloatMode *mode = op->data;
    run_with_rounding(mode->rounding, mode->run, warp, op, mask);
    if (!mode->saturate) return;
    float *results = op_lanes(warp, op, 0);
    LANES_ALIGNED float clamped[WARP_LANES];
    ALL_LANES_DO(lane) clamped[lane] = clamp_to_unit(results[lane]);
    lanes_write(results, clamped, sizeof *clamped, mask);
}

// clang-format off
enum { ADD, SUB, MUL, FMA, DIV, RCP, SQRT, RSQRT, ABS, NEG, MIN, MAX, COPYSIGN, EX2, LG2, SIN, COS, TANH };
// clang-format on

static const struct {
    Handler *single, *twice;
    unsigned sources;
} forms[] = {
    [ADD] = {run_add_f32, run_add_f64, 2},
    [SUB] = {run_sub_f32, run_sub_f64, 2},
    [MUL] = {run_mul_f32, run_mul_f64, 2},
    [FMA] = {run_fma_f32, run_fma_f64, 3},
    [DIV] = {run_div_f32, run_div_f64, 2},
    [RCP] = {run_rcp_f32, run_rcp_f64, 1},
    [SQRT] = {run_sqrt_f32, run_sqrt_f64, 1},
    [RSQRT] = {run_rsqrt_f32, run_rsqrt_f64, 1},
    [ABS] = {run_abs_f32, run_abs_f64, 1},
    [NEG] = {run_neg_f32, run_neg_f64, 1},
    [MIN] = {run_min_f32, run_min_f64, 2},
    [MAX] = {run_max_f32, run_max_f64, 2},
    [COPYSIGN] = {run_copysign_f32, run_copysign_f64, 2},
    [EX2] = {run_ex2_f32, NULL, 1},
    [LG2] = {run_lg2_f32, NULL, 1},
    [SIN] = {run_sin_f32, NULL, 1},
    [COS] = {run_cos_f32, NULL, 1},
    [TANH] = {run_tanh_f32, NULL, 1},
};

// The hardware has no exact division or square root: ptxas refines an estimate, with these
// operations on its usual path.
static void count_float_operations(Decoder *decoder, int which, bool twice, bool approximate) {
    static const uint8_t operations[][2][3] = {
        // Adds, multiplies and fused multiply-adds, for a float and for a double.
        [ADD] = {{1, 0, 0}, {1, 0, 0}},  [SUB] = {{1, 0, 0}, {1, 0, 0}},
        [MUL] = {{0, 1, 0}, {0, 1, 0}},  [FMA] = {{0, 0, 1}, {0, 0, 1}},
        [DIV] = {{0, 0, 5}, {0, 1, 7}},  [RCP] = {{1, 0, 2}, {0, 0, 5}},
        [SQRT] = {{0, 2, 2}, {0, 3, 5}},
    };
    Count adds = twice ? COUNT_DOUBLE_ADDS : COUNT_FLOAT_ADDS;
    if (approximate && (which == DIV || which == SIN || which == COS))
        decode_count(decoder, COUNT_FLOAT_MULTIPLIES, 1);
    if (approximate || which > SQRT) return;
    for (unsigned i = 0; i < 3; i++)
        if (operations[which][twice][i])
            decode_count(decoder, adds + i, operations[which][twice][i]);
}

static bool decode_float(Decoder *decoder, int which) {
    PtxType type = decode_type(decoder);
    if (type != PTX_F32 && type != PTX_F64) return false;
    bool twice = type == PTX_F64, ftz = decode_take(decoder, "ftz");
    int rounding = decode_choice(decoder, ROUNDINGS);
    int approximation = decode_choice(decoder, "approx full");
    FloatMode mode = {.run = twice ? forms[which].twice : forms[which].single,
                      .subnormal_bits = ftz ? FLOAT_SIGN : UINT32_MAX,
                      .rounding = rounding < 0 ? TO_NEAREST : rounding,
                      .saturate = !twice && decode_take(decoder, "sat")};
    // The core has these, and fuses them as ptxas does.
    if (which <= FMA && mode.rounding == TO_NEAREST && !mode.saturate) return false;
    if (!twice && (which == MIN || which == MAX)) {
        mode.how = decode_extreme_modifiers(decoder) | (which == MAX ? EXTREME_MAX : 0);
        if (mode.how & ~EXTREME_MAX) mode.run = run_extreme_f32;
    }
    if (!twice && which == DIV && approximation == 0) mode.run = run_div_approximate;
    if (!twice && ftz && which == MUL) mode.run = run_mul_ftz;
    if (!twice && ftz && which == FMA) mode.run = run_fma_ftz;
    if (twice && ftz && which == RCP) mode.run = run_rcp_coarse;
    if (twice && ftz && which == RSQRT) mode.run = run_rsqrt_coarse;
    decode_simple(decoder, type, type, forms[which].sources);
    count_float_operations(decoder, which, twice, approximation >= 0);
    bool plain = mode.rounding == TO_NEAREST && !mode.saturate;
    return mode.run && decode_emit(decoder, plain ? mode.run : run_modified_float,
                                   decode_keep(decoder, &mode, sizeof mode));
}

static const Opcode opcodes[] = {
    {"add", decode_float, ADD},     {"sub", decode_float, SUB},
    {"mul", decode_float, MUL},     {"fma", decode_float, FMA},
    {"mad", decode_float, FMA},     {"div", decode_float, DIV},
    {"rcp", decode_float, RCP},     {"sqrt", decode_float, SQRT},
    {"rsqrt", decode_float, RSQRT}, {"abs", decode_float, ABS},
    {"neg", decode_float, NEG},     {"min", decode_float, MIN},
    {"max", decode_float, MAX},     {"copysign", decode_float, COPYSIGN},
    {"ex2", decode_float, EX2},     {"lg2", decode_float, LG2},
    {"sin", decode_float, SIN},     {"cos", decode_float, COS},
    {"tanh", decode_float, TANH},
};
const Family PER_ISA(family_float_functions) = FALLBACK_FAMILY_OF(opcodes);
