// Float and double addition and multiplication, rounded to nearest.
#include "soft/decode/family.h"
#include "soft/ops/flush.h"

__attribute__((noinline)) static void make_nans_canonical(uint32_t *lanes, Mask mask) {
    LANES_ALIGNED uint32_t results[WARP_LANES];
    ALL_LANES_DO(lane) results[lane] = canonical_float(((const float *)lanes)[lane]);
    lanes_write(lanes, results, sizeof *lanes, mask);
}

// NaNs are put right afterwards, so that a running sum does not wait for the test.
LANES_INLINE void write_floats(void *to, const float results[WARP_LANES], Mask mask) {
    lanes_write(to, results, sizeof *results, mask);
#if defined(__AVX512F__)
    bool any =
        _mm512_cmp_ps_mask(_mm512_load_ps(results), _mm512_load_ps(results + 16), _CMP_UNORD_Q);
#elif defined(__AVX2__)
    const __m256 *parts = (const __m256 *)results;
    bool any = _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(parts[0], parts[1], _CMP_UNORD_Q),
                                               _mm256_cmp_ps(parts[2], parts[3], _CMP_UNORD_Q)));
#else
    int any = 0;
    ALL_LANES_DO(lane) any |= -(results[lane] != results[lane]);
#endif
    if (any) make_nans_canonical(to, mask);
}

// Each `expression` is of a, b and c.
#define FLOAT_HANDLER(name, expression)                                       \
    static void name(Warp *warp, const Op *op, Mask mask) {                   \
        const float *as = op_lanes(warp, op, 1), *bs = op_lanes(warp, op, 2), \
                    *cs = op_lanes(warp, op, 3);                              \
        LANES_COMPUTE(float, float, float, float, expression)                 \
        write_floats(op_result(warp, op, 0), results, mask);                  \
    }                                                                         \
    SWEEP(name, uint32_t, float, float, float, canonical_float(expression))
FLOAT_HANDLER(add_float, a + b)
FLOAT_HANDLER(subtract_float, a - b)
FLOAT_HANDLER(multiply_float, (a * b))
FLOAT_HANDLER(fuse_float, fmaf(a, b, c))

ALGEBRA_OF_HANDLERS({fuse_float, .algebra = ALGEBRA_FUSE_FLOATS})

// `doubled` is twice the result, for flush_product.
#define FLUSHING_HANDLER(name, expression, doubled)                                     \
    LANES_INLINE float name##_lane(float a, float b, __attribute__((unused)) float c) { \
        return flush_product(expression, doubled);                                      \
    }                                                                                   \
    LANEWISE(                                                                           \
        name, uint32_t, float,                                                          \
        canonical_float(name##_lane(flush_subnormal(a), flush_subnormal(b), flush_subnormal(c))))
FLUSHING_HANDLER(add_flushing, a + b, 2 * (a + b))
FLUSHING_HANDLER(subtract_flushing, a - b, 2 * (a - b))
FLUSHING_HANDLER(multiply_flushing, (a * b), 2 * a * b)
FLUSHING_HANDLER(fuse_flushing, fmaf(a, b, c), fmaf(2 * a, b, 2 * c))

LANEWISE(add_double, double, double, a + b)
LANEWISE(subtract_double, double, double, a - b)
LANEWISE(multiply_double, double, double, (a * b))
LANEWISE(fuse_double, double, double, fma(a, b, c))

enum { ADD, SUBTRACT, MULTIPLY, FUSE };

static const struct {
    Handler *single, *flushing, *wide;
    Count single_count, wide_count;
} operations[] = {
    [ADD] = {add_float, add_flushing, add_double, COUNT_FLOAT_ADDS, COUNT_DOUBLE_ADDS},
    [SUBTRACT] = {subtract_float, subtract_flushing, subtract_double, COUNT_FLOAT_ADDS,
                  COUNT_DOUBLE_ADDS},
    [MULTIPLY] = {multiply_float, multiply_flushing, multiply_double, COUNT_FLOAT_MULTIPLIES,
                  COUNT_DOUBLE_MULTIPLIES},
    [FUSE] = {fuse_float, fuse_flushing, fuse_double, COUNT_FLOAT_FMAS, COUNT_DOUBLE_FMAS},
};

static bool decode_float_arithmetic(Decoder *decoder, int variant) {
    PtxType type = decode_type(decoder);
    if (type != PTX_F32 && type != PTX_F64) return false;
    decode_take(decoder, "rn");
    decode_simple(decoder, type, type, variant == FUSE ? 3 : 2);
    decode_count(
        decoder,
        type == PTX_F32 ? operations[variant].single_count : operations[variant].wide_count, 1);
    if (type == PTX_F64) return decode_emit(decoder, operations[variant].wide, 0);
    return decode_emit(
        decoder,
        decode_take(decoder, "ftz") ? operations[variant].flushing : operations[variant].single, 0);
}

static const Opcode opcodes[] = {
    {"add", decode_float_arithmetic, ADD},      {"sub", decode_float_arithmetic, SUBTRACT},
    {"mul", decode_float_arithmetic, MULTIPLY}, {"fma", decode_float_arithmetic, FUSE},
    {"mad", decode_float_arithmetic, FUSE},
};
const Family PER_ISA(family_float_arithmetic) = FAMILY_OF(opcodes);
