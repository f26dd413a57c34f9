// Integer arithmetic on values that are a base and a pattern, or a base and scaled words.
//
// Each handler tries for a result that takes no look at the lanes, and otherwise sweeps.
#include "soft/gang/handlers.h"

#define RESULT gang_value(gang, op, 0)
#define SOURCE(index) gang_value(gang, op, index)

__attribute__((noinline)) static void sweep_source_rows(Gang *gang, const GangOp *op) {
    if (!sweep_if_ready(gang, op, 3)) PER_ISA(gang_sweep_rows)(gang, op);
}

__attribute__((noinline)) static void sweep_any_sources(Gang *gang, const GangOp *op) {
    if (!sweep_if_ready(gang, op, 3)) PER_ISA(gang_sweep_anything)(gang, op);
}

// ---- Sums and products ----

__attribute__((noinline)) static void work_out_combination(Gang *gang, const GangOp *op,
                                                           Memo *memo) {
    const LanePattern *scaled = memo->key.patterns[0], *added = memo->key.patterns[1];
    LANES_ALIGNED int32_t lanes[GANG_LANES];
    uint64_t lost = 0, factor = memo->key.bases[0];
    for (unsigned i = 0; i < GANG_LANES; i++) {
        uint64_t lane =
            (uint64_t)(int64_t)scaled->lanes[i] * factor + (uint64_t)(int64_t)added->lanes[i];
        lanes[i] = (int32_t)lane;
        lost |= lane ^ (uint64_t)(int64_t)lanes[i];
    }
    if (!lost || !value_is_wide(RESULT)) memo->pattern = pattern_of(gang->worker->patterns, lanes);
}

__attribute__((noinline)) static void combine_anew(Gang *gang, const GangOp *op,
                                                   const LanePattern *scaled, uint64_t factor,
                                                   const LanePattern *added, uint64_t base) {
    bool is_new;
    Memo *memo =
        memo_for(gang->worker->patterns, &(MemoKey){op, {scaled, added}, {factor}}, &is_new);
    if (is_new) work_out_combination(gang, op, memo);
    if (memo && memo->pattern)
        value_set_pattern(RESULT, memo->pattern, base);
    else
        sweep_source_rows(gang, op);
}

// Makes the result `base` plus the pattern `scaled` * `factor` + `added`.
LANES_INLINE void set_combination(Gang *gang, const GangOp *op, const LanePattern *scaled,
                                  uint64_t factor, const LanePattern *added, uint64_t base) {
    if (scaled == &uniform_pattern) return value_set_pattern(RESULT, added, base);
    if (factor == 1 && added == &uniform_pattern) return value_set_pattern(RESULT, scaled, base);
    const Memo *last = gang->recalls[op->number].last;
    if (last && last->key.patterns[0] == scaled && last->key.patterns[1] == added &&
        !last->key.patterns[2] && last->key.bases[0] == factor && last->pattern)
        value_set_pattern(RESULT, last->pattern, base);
    else
        combine_anew(gang, op, scaled, factor, added, base);
}

// Makes the result `base` + `scale` * the words. They may stay where they are if that is a narrow
// register.
LANES_INLINE void set_indexed(Gang *gang, const GangOp *op, LaneRows words, bool may_stay,
                              bool is_signed, int32_t scale, uint64_t base) {
    GangValue *result = RESULT;
    uint8_t *home = result->home;
    size_t stride = gang->frame_bytes, end = gang->end;
    bool stay = words.lanes == home || (may_stay && op->borrows);
    for (size_t warp = gang->first; !stay && warp < end; warp++)
        lanes_copy(home + warp * stride, words.lanes + warp * words.stride, 4 * WARP_LANES);
    value_set_pattern(result, NULL, base);
    result->words = stay ? words.lanes : home;
    result->scale = scale;
    result->words_signed = is_signed;
}

// Makes the result `indexed` * `factor` + `added`.
__attribute__((noinline)) static void scale_indexed(Gang *gang, const GangOp *op,
                                                    const GangValue *indexed, uint64_t factor,
                                                    uint64_t added) {
    int32_t scale;
    if (__builtin_mul_overflow(indexed->scale, (int64_t)factor, &scale))
        return sweep_source_rows(gang, op);
    set_indexed(gang, op, (LaneRows){indexed->words, gang->frame_bytes},
                indexed->words != indexed->home, indexed->words_signed, scale,
                indexed->base * factor + added);
}

// Makes the result `value` * `factor` + `other`, which is what the op computes.
LANES_INLINE void set_linear(Gang *gang, const GangOp *op, const GangValue *value, uint64_t factor,
                             const GangValue *other) {
    bool may_describe = !result_is_kept(gang, op) && other->pattern;
    if (LIKELY(may_describe && value->pattern))
        set_combination(gang, op, value->pattern, factor, other->pattern,
                        value->base * factor + other->base);
    else if (may_describe && !value->rows.lanes && value_is_uniform(other))
        scale_indexed(gang, op, value, factor, other->base);
    else
        sweep_source_rows(gang, op);
}

#define UNIFORM(bits) (&(GangValue){.pattern = &uniform_pattern, .base = (bits)})

static void gang_move(Gang *gang, const GangOp *op) {
    set_linear(gang, op, SOURCE(1), 1, UNIFORM(0));
}

static void gang_add(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1), *b = SOURCE(2);
    set_linear(gang, op, b->pattern ? a : b, 1, b->pattern ? b : a);
}

static void gang_subtract(Gang *gang, const GangOp *op) {
    set_linear(gang, op, SOURCE(2), UINT64_MAX, SOURCE(1));
}

// -a, or ~a, which is one less.
static void gang_negate(Gang *gang, const GangOp *op) {
    set_linear(gang, op, SOURCE(1), UINT64_MAX, UNIFORM(-(uint64_t)(op->algebra == ALGEBRA_NOT)));
}

static void gang_multiply(Gang *gang, const GangOp *op) {
    bool swapped = !value_is_uniform(SOURCE(2));
    const GangValue *value = SOURCE(1 + swapped), *factor = SOURCE(2 - swapped);
    if (value_is_uniform(factor))
        set_linear(gang, op, value, factor->base, SOURCE(3));
    else
        sweep_any_sources(gang, op);
}

static void gang_shift_left(Gang *gang, const GangOp *op) {
    set_linear(gang, op, SOURCE(1), UINT64_C(1) << op->op->detail, UNIFORM(0));
}

// ---- Changes of width ----

LANES_INLINE uint64_t widened_word(uint64_t word, bool is_signed) {
    return is_signed ? (uint64_t)(int64_t)(int32_t)word : word;
}

__attribute__((noinline)) static void widen_to_indexed(Gang *gang, const GangOp *op,
                                                       GangValue *value, uint64_t factor) {
    if (!value_is_uniform(SOURCE(3)) || (int64_t)factor != (int32_t)factor)
        return sweep_any_sources(gang, op);
    LaneRows words = *value_rows(gang, value);
    set_indexed(gang, op, words, words.lanes == value->home, op->algebra == ALGEBRA_WIDEN_SIGNED,
                (int32_t)factor, SOURCE(3)->base);
}

LANES_INLINE void set_widened(Gang *gang, const GangOp *op, bool is_signed) {
    bool swapped = !value_is_uniform(SOURCE(2));
    GangValue *value = SOURCE(1 + swapped), *multiplier = SOURCE(2 - swapped), *added = SOURCE(3);
    if (result_is_kept(gang, op) || !value_is_uniform(multiplier) || !added->pattern)
        return sweep_any_sources(gang, op);
    uint64_t factor = op->sources > 1 ? widened_word(multiplier->base, is_signed) : 1;
    LaneRange range;
    if (value->pattern && word_range(value, is_signed, &range))
        set_combination(gang, op, value->pattern, factor, added->pattern,
                        widened_word(value->base, is_signed) * factor + added->base);
    else
        widen_to_indexed(gang, op, value, factor);
}

static void gang_widen_unsigned(Gang *gang, const GangOp *op) { set_widened(gang, op, false); }
static void gang_widen_signed(Gang *gang, const GangOp *op) { set_widened(gang, op, true); }

static void gang_narrow(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1);
    if (a->pattern && !result_is_kept(gang, op))
        value_set_pattern(RESULT, a->pattern, a->base);
    else
        sweep_source_rows(gang, op);
}

// ---- Ops that see only a part of the base, which repeats from block to block ----

// The result for `base` in place of the first source's, plus `added`.
static void set_recalled(Gang *gang, const GangOp *op, uint64_t base, uint64_t added) {
    const Memo *memo = PER_ISA(gang_recall)(gang, op, base);
    if (memo && memo->pattern)
        value_set_pattern(RESULT, memo->pattern, memo->base + added);
    else
        sweep_source_rows(gang, op);
}

LANES_INLINE bool has_pattern_and_uniform(Gang *gang, const GangOp *op) {
    return SOURCE(1)->pattern && value_is_uniform(SOURCE(2)) && !result_is_kept(gang, op);
}

// All ones, up to the highest bit that is set.
LANES_INLINE uint64_t ones_through(uint64_t bits) {
    return UINT64_MAX >> __builtin_clzll(bits | 1);
}

static void gang_and(Gang *gang, const GangOp *op) {
    if (!has_pattern_and_uniform(gang, op)) return sweep_any_sources(gang, op);
    const GangValue *a = SOURCE(1);
    uint64_t kept = SOURCE(2)->base, low = ones_through(kept),
             dropped = ones_through(~kept & a->width);
    if (value_is_uniform(a))
        value_set_pattern(RESULT, a->pattern, a->base & kept);
    else if (low != a->width)
        set_recalled(gang, op, a->base & low, 0);
    else // all the higher bits stay
        set_recalled(gang, op, a->base & dropped, a->base & ~dropped);
}

// Whether no lane of `low` reaches the lowest bit that any lane of `high` has.
LANES_INLINE bool lies_below_bits_of(const GangValue *low, const GangValue *high) {
    uint64_t bits = high->base | high->pattern->bits, limit = (bits & -bits) - 1;
    return low->base <= limit && low->base >= (uint64_t) - (int64_t)low->pattern->low &&
           (uint64_t)low->pattern->high <= (limit & low->width) - low->base;
}

// Compilers make an `or` of a sum whose terms share no bits, and of two tests for a sign.
static void gang_or(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1), *b = SOURCE(2);
    LaneRange x, y;
    if (!a->pattern || !b->pattern || result_is_kept(gang, op))
        sweep_source_rows(gang, op);
    else if (op->only_sign_is_read && value_range(a, true, &x) && value_range(b, true, &y) &&
             (x.low | y.low) >= 0)
        value_set_pattern(RESULT, &uniform_pattern, 0);
    else if (lies_below_bits_of(b, a) || lies_below_bits_of(a, b))
        set_linear(gang, op, a, 1, b);
    else
        sweep_any_sources(gang, op);
}

static void gang_shift_right(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1);
    bool is_signed = op->algebra == ALGEBRA_SHIFT_RIGHT_SIGNED;
    unsigned by = (unsigned)op->op->detail;
    LaneRange range;
    if (!has_pattern_and_uniform(gang, op) || !value_range(a, is_signed, &range))
        return sweep_any_sources(gang, op);
    int64_t whole = range.low >> by; // what the least lane becomes
    if (range.high >> by == whole)
        value_set_pattern(RESULT, &uniform_pattern, (uint64_t)whole);
    else if (range.high - whole * (INT64_C(1) << by) <= INT32_MAX)
        set_recalled(gang, op, (uint32_t)(a->base - ((uint64_t)whole << by)), (uint64_t)whole);
    else
        sweep_any_sources(gang, op);
}

// Signs make no difference to numbers from 0 to INT32_MAX.
static void gang_divide(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1);
    LaneRange range;
    if (!has_pattern_and_uniform(gang, op) || !value_range(a, true, &range) || range.low < 0 ||
        (int32_t)SOURCE(2)->base <= 0)
        return sweep_any_sources(gang, op);
    uint32_t divisor = (uint32_t)SOURCE(2)->base, whole = (uint32_t)range.low / divisor;
    uint64_t rest = a->base - whole * divisor;
    bool divides = op->algebra == ALGEBRA_QUOTIENT;
    if (range.high - whole * divisor >= divisor)
        set_recalled(gang, op, rest, divides ? whole : 0);
    else
        value_set_pattern(RESULT, divides ? &uniform_pattern : a->pattern, divides ? whole : rest);
}

// A clamp mostly leaves all lanes as they are.
static void gang_extreme(Gang *gang, const GangOp *op) {
    const GangValue *a = SOURCE(1), *b = SOURCE(2);
    bool is_signed = op->algebra == ALGEBRA_LEAST_SIGNED || op->algebra == ALGEBRA_GREATEST_SIGNED;
    LaneRange x, y;
    if (!a->pattern || !b->pattern || result_is_kept(gang, op) || !value_range(a, is_signed, &x) ||
        !value_range(b, is_signed, &y) || (x.high > y.low && y.high > x.low))
        return sweep_any_sources(gang, op);
    const GangValue *chosen = (x.high <= y.low) == (op->algebra <= ALGEBRA_LEAST_SIGNED) ? a : b;
    value_set_pattern(RESULT, chosen->pattern, chosen->base);
}

GangHandler *PER_ISA(gang_algebra_handler)(const GangOp *op) {
    static GangHandler *const handlers[ALGEBRA_KINDS] = {
        [ALGEBRA_MOVE] = gang_move,
        [ALGEBRA_ADD] = gang_add,
        [ALGEBRA_SUBTRACT] = gang_subtract,
        [ALGEBRA_NEGATE] = gang_negate,
        [ALGEBRA_NOT] = gang_negate,
        [ALGEBRA_MULTIPLY] = gang_multiply,
        [ALGEBRA_SHIFT_LEFT] = gang_shift_left,
        [ALGEBRA_SHIFT_RIGHT_UNSIGNED] = gang_shift_right,
        [ALGEBRA_SHIFT_RIGHT_SIGNED] = gang_shift_right,
        [ALGEBRA_WIDEN_UNSIGNED] = gang_widen_unsigned,
        [ALGEBRA_WIDEN_SIGNED] = gang_widen_signed,
        [ALGEBRA_NARROW] = gang_narrow,
        [ALGEBRA_AND] = gang_and,
        [ALGEBRA_OR] = gang_or,
        [ALGEBRA_QUOTIENT] = gang_divide,
        [ALGEBRA_REMAINDER] = gang_divide,
        [ALGEBRA_LEAST_UNSIGNED] = gang_extreme,
        [ALGEBRA_LEAST_SIGNED] = gang_extreme,
        [ALGEBRA_GREATEST_UNSIGNED] = gang_extreme,
        [ALGEBRA_GREATEST_SIGNED] = gang_extreme,
    };
    return handlers[op->algebra];
}
