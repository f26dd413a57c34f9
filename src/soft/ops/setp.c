// setp on integers, floats and doubles.
//
// Every comparison is one of a few, with its operands swapped or its result inverted.
#include "soft/ops/extend.h"
#include "soft/ops/flush.h"

// `detail` has a bit for inverting, and above it how a third predicate comes in.
enum { INVERT = 1, COMBINE_SHIFT = 1 };
enum { COMBINE_NONE, COMBINE_AND, COMBINE_OR, COMBINE_XOR };
enum { RESULT, LEFT, RIGHT, OTHER, COMPLEMENT };

static void combine_with_predicate(Warp *warp, const Op *op, Mask holds, Mask mask) {
    Mask other = op_predicate(warp, op, OTHER), results[2] = {holds, ~holds};
    for (unsigned i = 0; i < 2; i++) {
        switch (op->detail >> COMBINE_SHIFT) {
        case COMBINE_AND: results[i] &= other; break;
        case COMBINE_OR: results[i] |= other; break;
        default: results[i] ^= other;
        }
    }
    op_set_predicate(warp, op, RESULT, results[0], mask);
    op_set_predicate(warp, op, COMPLEMENT, results[1], mask);
}

LANES_INLINE void write_setp_result(Warp *warp, const Op *op, Mask holds, Mask mask) {
    holds ^= -(Mask)(op->detail & INVERT);
    if (op->detail >> COMBINE_SHIFT)
        combine_with_predicate(warp, op, holds, mask);
    else
        op_set_predicate(warp, op, RESULT, holds, mask);
}

// `holds` is a mask, from the lanes `as` and `bs`. The sweep leaves inverting to its caller.
#define COMPARISON_BY(name, Type, holds)                                            \
    static void name(Warp *warp, const Op *op, Mask mask) {                         \
        const Type *as = op_lanes(warp, op, LEFT), *bs = op_lanes(warp, op, RIGHT); \
        write_setp_result(warp, op, holds, mask);                                   \
    }                                                                               \
    SWEEP_BY_WARPS(name, Type, Type, Type, *(Mask *)result = holds)
#define COMPARISON(name, Type, condition) \
    COMPARISON_BY(name, Type, LANES_WHERE(lane, condition(as[lane], bs[lane])))

// Branches wait for these, and compilers take a detour from a comparison to its mask.
#ifdef __AVX512F__
#define COMPARISON32(name, Type, condition, intrinsic)                                       \
    COMPARISON_BY(                                                                           \
        name, Type,                                                                          \
        _mm512_kunpackw(intrinsic(_mm512_loadu_si512(as + 16), _mm512_loadu_si512(bs + 16)), \
                        intrinsic(_mm512_loadu_si512(as), _mm512_loadu_si512(bs))))
#else
#define COMPARISON32(name, Type, condition, intrinsic) COMPARISON(name, Type, condition)
#endif

#define IS_EQUAL(a, b) ((a) == (b))
#define IS_LESS(a, b) ((a) < (b))
#define IS_AT_MOST(a, b) ((a) <= (b))
#define IS_DIFFERENT(a, b) ((int)((a) < (b)) | ((a) > (b)))
#define IS_ORDERED(a, b) (((a) <= (b)) | ((a) > (b)))
#define FLUSHED_EQUAL(a, b) IS_EQUAL(flush_subnormal(a), flush_subnormal(b))
#define FLUSHED_LESS(a, b) IS_LESS(flush_subnormal(a), flush_subnormal(b))
#define FLUSHED_AT_MOST(a, b) IS_AT_MOST(flush_subnormal(a), flush_subnormal(b))
#define FLUSHED_DIFFERENT(a, b) IS_DIFFERENT(flush_subnormal(a), flush_subnormal(b))

COMPARISON32(equal32, uint32_t, IS_EQUAL, _mm512_cmpeq_epi32_mask)
COMPARISON(equal64, uint64_t, IS_EQUAL)
COMPARISON32(less_unsigned32, uint32_t, IS_LESS, _mm512_cmplt_epu32_mask)
COMPARISON(less_unsigned64, uint64_t, IS_LESS)
COMPARISON32(less_signed32, int32_t, IS_LESS, _mm512_cmplt_epi32_mask)
COMPARISON(less_signed64, int64_t, IS_LESS)
COMPARISON(equal_float, float, IS_EQUAL)
COMPARISON(less_float, float, IS_LESS)
COMPARISON(at_most_float, float, IS_AT_MOST)
COMPARISON(different_float, float, IS_DIFFERENT)
COMPARISON(ordered_float, float, IS_ORDERED)
COMPARISON(equal_flushed, float, FLUSHED_EQUAL)
COMPARISON(less_flushed, float, FLUSHED_LESS)
COMPARISON(at_most_flushed, float, FLUSHED_AT_MOST)
COMPARISON(different_flushed, float, FLUSHED_DIFFERENT)
COMPARISON(equal_double, double, IS_EQUAL)
COMPARISON(less_double, double, IS_LESS)
COMPARISON(at_most_double, double, IS_AT_MOST)
COMPARISON(different_double, double, IS_DIFFERENT)
COMPARISON(ordered_double, double, IS_ORDERED)

ALGEBRA_OF_HANDLERS({equal32, .algebra = ALGEBRA_EQUAL}, {equal64, .algebra = ALGEBRA_EQUAL},
                    {less_unsigned32, .algebra = ALGEBRA_LESS_UNSIGNED},
                    {less_unsigned64, .algebra = ALGEBRA_LESS_UNSIGNED},
                    {less_signed32, .algebra = ALGEBRA_LESS_SIGNED},
                    {less_signed64, .algebra = ALGEBRA_LESS_SIGNED})

enum { EQUAL, LESS, AT_MOST, DIFFERENT, ORDERED };

typedef struct {
    uint8_t test;
    bool swapped, inverted;
} SetpTest;

static Handler *choose_integer_comparison(Decoder *decoder, PtxType type, SetpTest *comparison) {
    static const SetpTest comparisons[] = {{EQUAL, 0, 0}, {EQUAL, 0, 1}, {LESS, 0, 0},
                                           {LESS, 1, 1},  {LESS, 1, 0},  {LESS, 0, 1}};
    static Handler *const handlers[3][2] = {
        {equal32, equal64}, {less_unsigned32, less_unsigned64}, {less_signed32, less_signed64}};
    int choice = decode_choice(decoder, "eq ne lt le gt ge lo ls hi hs");
    if (choice < 0) return NULL;
    *comparison = comparisons[choice < 6 ? choice : choice - 4];
    bool is_signed = ptx_type_signed(type) && choice < 6;
    return handlers[comparison->test == EQUAL ? 0 : 1 + is_signed][ptx_type_bytes(type) == 8];
}

static Handler *choose_float_comparison(Decoder *decoder, PtxType type, SetpTest *comparison) {
    static const SetpTest comparisons[] = {
        {EQUAL, 0, 0},   {DIFFERENT, 0, 0}, {LESS, 0, 0},    {AT_MOST, 0, 0}, {LESS, 1, 0},
        {AT_MOST, 1, 0}, {DIFFERENT, 0, 1}, {EQUAL, 0, 1},   {AT_MOST, 1, 1}, {LESS, 1, 1},
        {AT_MOST, 0, 1}, {LESS, 0, 1},      {ORDERED, 0, 0}, {ORDERED, 0, 1},
    };
    static Handler *const handlers[3][5] = {
        {equal_float, less_float, at_most_float, different_float, ordered_float},
        {equal_flushed, less_flushed, at_most_flushed, different_flushed, ordered_float},
        {equal_double, less_double, at_most_double, different_double, ordered_double},
    };
    int choice = decode_choice(decoder, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan");
    if (choice < 0) return NULL;
    *comparison = comparisons[choice];
    return handlers[type == PTX_F64 ? 2 : decode_take(decoder, "ftz")][comparison->test];
}

static bool decode_setp(Decoder *decoder, int variant) {
    (void)variant;
    PtxType type = decode_type(decoder);
    SetpTest comparison;
    Handler *handler =
        is_plain_integer(type)               ? choose_integer_comparison(decoder, type, &comparison)
        : type == PTX_F32 || type == PTX_F64 ? choose_float_comparison(decoder, type, &comparison)
                                             : NULL;
    if (!handler) return false;
    const PtxOperand *results = decode_operand(decoder, 0);
    unsigned combining = (unsigned)(1 + decode_choice(decoder, "and or xor"));
    decode_result(decoder, operand_item(results, 0), PTX_PRED);
    decode_extended(decoder, decode_operand(decoder, 1 + comparison.swapped), type);
    decode_extended(decoder, decode_operand(decoder, 2 - comparison.swapped), type);
    if (combining) {
        decode_source(decoder, decode_operand(decoder, 3), PTX_PRED);
    } else if (results->kind == PTX_PAIR) {
        combining = COMBINE_AND;
        decode_constant(decoder, true, PTX_PRED);
    }
    if (combining) decode_result(decoder, operand_item(results, 1), PTX_PRED);
    return decode_emit(decoder, handler, comparison.inverted | combining << COMBINE_SHIFT);
}

static const Opcode opcodes[] = {{"setp", decode_setp, 0}};
const Family PER_ISA(family_setp) = FAMILY_OF(opcodes);
