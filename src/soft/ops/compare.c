// The rarer comparisons: set, slct, testp, and setp on halves.
#include "soft/ops/formula.h"
#include "soft/ops/reals.h"

// A comparison is the set of outcomes for which it holds.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { AND, OR, XOR };

typedef struct {
    FloatFormat format; // of a source that is a half or an f32
    double least;       // with .ftz, the least normal value; otherwise 0
    PtxType type;       // of the sources
    unsigned outcomes, logic, values;
    uint32_t truth; // what set writes for one value
} GeneralComparison;

static unsigned comparison_outcome(const GeneralComparison *comparison, uint64_t a, uint64_t b) {
    PtxType type = comparison->type;
    if (is_integer(type)) {
        unsigned bits = 8 * ptx_type_bytes(type);
        __int128 x = exact_integer(extend_bits(a, bits, ptx_type_signed(type)), type);
        __int128 y = exact_integer(extend_bits(b, bits, ptx_type_signed(type)), type);
        return x < y ? LESS : x == y ? EQUAL : GREATER;
    }
    double x = type == PTX_F64 ? bits_double(a) : format_decode(&comparison->format, a);
    double y = type == PTX_F64 ? bits_double(b) : format_decode(&comparison->format, b);
    x = flush_below(x, comparison->least), y = flush_below(y, comparison->least);
    return x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
}

// Operands: a, b, the predicate to combine with, then the results. Of a single value, the second
// truth is that of the opposite comparison.
static void compare_lanes(Warp *warp, const Op *op, Mask mask, Mask truths[2]) {
    const GeneralComparison *comparison = op->data;
    unsigned bytes = ptx_type_bytes(comparison->type);
    truths[0] = truths[1] = 0;
    EACH_LANE(lane, mask) {
        uint64_t a = lane_get(op_lanes(warp, op, 0), bytes, lane);
        uint64_t b = lane_get(op_lanes(warp, op, 1), bytes, lane);
        for (unsigned i = 0; i < comparison->values; i++)
            if (comparison_outcome(comparison, a >> 16 * i, b >> 16 * i) & comparison->outcomes)
                truths[i] |= 1u << lane;
    }
    if (comparison->values == 1) truths[1] = ~truths[0];
    Mask other = op_predicate(warp, op, 2);
    for (unsigned i = 0; i < 2; i++)
        truths[i] = comparison->logic == AND  ? truths[i] & other
                    : comparison->logic == OR ? truths[i] | other
                                              : truths[i] ^ other;
}

static void run_half_setp(Warp *warp, const Op *op, Mask mask) {
    Mask truths[2];
    compare_lanes(warp, op, mask, truths);
    for (unsigned i = 0; i < 2; i++) op_set_predicate(warp, op, 3 + i, truths[i], mask);
}

static void run_set(Warp *warp, const Op *op, Mask mask) {
    const GeneralComparison *comparison = op->data;
    uint32_t *results = op_lanes(warp, op, 3);
    Mask truths[2];
    compare_lanes(warp, op, mask, truths);
    EACH_LANE(lane, mask) {
        results[lane] = 0;
        for (unsigned i = 0; i < comparison->values; i++)
            if (truths[i] >> lane & 1) results[lane] |= comparison->truth << 16 * i;
    }
}

static bool decode_comparison(Decoder *decoder, GeneralComparison *comparison) {
    // In the order of their sets of outcomes, from 1; then the unsigned spellings.
    int choice = decode_choice(decoder, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
    int order = decode_choice(decoder, "lo ls hi hs"), logic = decode_choice(decoder, "and or xor");
    static const unsigned orders[] = {LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
    PtxType type = decode_type(decoder);
    *comparison = (GeneralComparison){.format = format_of_type(type),
                                      .type = type,
                                      .outcomes = order >= 0 ? orders[order] : (unsigned)choice + 1,
                                      .logic = logic >= 0 ? logic : OR,
                                      .values = is_pair(type) ? 2 : 1};
    if (decode_take(decoder, "ftz")) comparison->least = comparison->format.least_normal;
    for (unsigned i = 1; i <= 2; i++) decode_source(decoder, decode_operand(decoder, i), type);
    if (logic >= 0)
        decode_source(decoder, decode_operand(decoder, 3), PTX_PRED);
    else
        decode_constant(decoder, 0, PTX_PRED);
    return comparison->outcomes && type > PTX_B8 && type != PTX_B128;
}

static bool decode_half_setp(Decoder *decoder, int variant) {
    (void)variant;
    GeneralComparison comparison;
    if (!decode_comparison(decoder, &comparison) || !is_half(comparison.type)) return false;
    for (unsigned i = 0; i < 2; i++)
        decode_result(decoder, operand_item(decode_operand(decoder, 0), i), PTX_PRED);
    return decode_emit(decoder, run_half_setp,
                       decode_keep(decoder, &comparison, sizeof comparison));
}

static bool decode_set(Decoder *decoder, int variant) {
    (void)variant;
    PtxType result = decode_type(decoder);
    GeneralComparison comparison;
    if (!decode_comparison(decoder, &comparison) || ptx_type_bytes(result) > 4) return false;
    FloatFormat format = format_of_type(result);
    if (is_integer(result))
        comparison.truth = comparison.values == 2 || result == PTX_U16 ? 0xffff : UINT32_MAX;
    else
        comparison.truth = format_encode(&format, 1, 0);
    decode_result(decoder, decode_operand(decoder, 0), result);
    return decode_emit(decoder, run_set, decode_keep(decoder, &comparison, sizeof comparison));
}

enum { BY_INTEGER, BY_FLOAT, BY_FLUSHED_FLOAT };

static uint64_t select_by_sign(const FormulaInputs *in) {
    if (in->mode == BY_INTEGER) return (int64_t)in->c >= 0 ? in->a : in->b;
    double least = in->mode == BY_FLUSHED_FLOAT ? 0x1p-126 : 0;
    return flush_below(bits_float(in->c), least) >= 0 ? in->a : in->b;
}

static bool decode_slct(Decoder *decoder, int variant) {
    (void)variant;
    PtxType type = decode_type(decoder), by = decode_type(decoder);
    int mode = by == PTX_S32 ? BY_INTEGER : BY_FLOAT + decode_take(decoder, "ftz");
    return FORMULA(decoder, select_by_sign, mode, type, type, type, by);
}

// PTX counts zero as normal.
static uint64_t test_class(const FormulaInputs *in) {
    int class =
        in->type == PTX_F32 ? fpclassify(bits_float(in->a)) : fpclassify(bits_double(in->a));
    const bool holds[] = {class != FP_INFINITE && class != FP_NAN,
                          class == FP_INFINITE,
                          class != FP_NAN,
                          class == FP_NAN,
                          class == FP_NORMAL || class == FP_ZERO,
                          class == FP_SUBNORMAL};
    return holds[in->mode];
}

static bool decode_testp(Decoder *decoder, int variant) {
    (void)variant;
    int test = decode_choice(decoder, "finite infinite number notanumber normal subnormal");
    PtxType type = decode_type(decoder);
    return test >= 0 && type >= PTX_F32 && FORMULA(decoder, test_class, test, PTX_PRED, type);
}

static const Opcode opcodes[] = {
    {"set", decode_set, 0},
    {"setp", decode_half_setp, 0},
    {"slct", decode_slct, 0},
    {"testp", decode_testp, 0},
};
const Family family_compare = FALLBACK_FAMILY_OF(opcodes);
