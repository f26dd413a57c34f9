// Float and double addition and multiplication, rounded to nearest.
#include "soft/decode/family.h"
#include "soft/ops/flush.h"

__attribute__((noinline)) static void make_canonical(uint32_t *lanes, Mask mask) {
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
    if (any) make_canonical(to, mask);
}

// `of_doubled` is twice the single-precision result, for flush_product.
#define FLOAT_OPERATION(name, of_floats, of_doubled, of_doubles)                              \
    LANES_INLINE float name(float a, float b, __attribute__((unused)) float c) {              \
        return of_floats;                                                                     \
    }                                                                                         \
    static void name##_float(Warp *warp, const Op *op, Mask mask) {                           \
        const float *as = op_lanes(warp, op, 1), *bs = op_lanes(warp, op, 2),                 \
                    *cs = op_lanes(warp, op, 3);                                              \
        LANES_ALIGNED float results[WARP_LANES];                                              \
        ALL_LANES_DO(lane) results[lane] = name(as[lane], bs[lane], cs[lane]);                \
        write_floats(op_result(warp, op, 0), results, mask);                                  \
    }                                                                                         \
    LANES_INLINE float name##_flushed(float a, float b, float c) {                            \
        return flush_product(name(a, b, c), of_doubled);                                      \
    }                                                                                         \
    LANEWISE(name##_flushing, uint32_t, float,                                                \
             canonical_float(                                                                 \
                 name##_flushed(flush_subnormal(a), flush_subnormal(b), flush_subnormal(c)))) \
    LANEWISE(name##_double, double, double, of_doubles)

FLOAT_OPERATION(add, a + b, 2 * (a + b), a + b)
FLOAT_OPERATION(subtract, a - b, 2 * (a - b), a - b)
FLOAT_OPERATION(multiply, (a * b), 2 * a * b, (a * b))
FLOAT_OPERATION(fuse, fmaf(a, b, c), fmaf(2 * a, b, 2 * c), fma(a, b, c))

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

static bool decode_operation(Decoder *decoder, int variant) {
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
    {"add", decode_operation, ADD},      {"sub", decode_operation, SUBTRACT},
    {"mul", decode_operation, MULTIPLY}, {"fma", decode_operation, FUSE},
    {"mad", decode_operation, FUSE},
};
const Family PER_ISA(family_float_arithmetic) = FAMILY_OF(opcodes);
