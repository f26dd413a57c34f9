// A gang's ops that read or write predicates: comparisons, logic, selection and shuffles.
#include "soft/gang/handlers.h"
#include "soft/ops/shuffle.h"

LANES_INLINE void set_gang_predicate(Gang *gang, const GangOp *op, unsigned index, GangMask holds) {
    GangMask *result = &gang_value(gang, op, index)->mask;
    *result = (*result & ~gang->mask) | (holds & gang->mask);
}

LANES_INLINE void set_comparison(Gang *gang, const GangOp *op, GangMask holds) {
    set_gang_predicate(gang, op, 0, holds ^ -(Mask)(op->op->detail & 1));
}

LANES_INLINE void compare_rows(Gang *gang, const GangOp *op, const LaneRows *a, const LaneRows *b) {
    GangMask holds = {0};
    bool alike = !(a->stride | b->stride);
    op->sweep(op->op, alike ? &one_warp_span : &gang->span,
              &(LaneRows){(uint8_t *)&holds, sizeof(Mask)}, a, b, b);
    // The sweep has just stored them one by one, so one wide load would have to wait.
    const volatile Mask *masks = (const Mask *)&holds;
    set_comparison(gang, op,
                   alike ? (GangMask){0} + *masks
                         : (GangMask){masks[0], masks[1], masks[2], masks[3], masks[4], masks[5],
                                      masks[6], masks[7]});
}

__attribute__((noinline)) static void gang_compare(Gang *gang, const GangOp *op) {
    GangValue *a = gang_value(gang, op, 1), *b = gang_value(gang, op, 2);
    bool varies = !value_is_uniform(a) || !value_is_uniform(b);
    const Memo *memo =
        a->pattern && b->pattern && varies ? PER_ISA(gang_recall)(gang, op, a->base) : NULL;
    if (memo)
        set_comparison(gang, op, memo->mask);
    else
        compare_rows(gang, op, value_rows(gang, a), value_rows(gang, b));
}

// A bounds check mostly goes one way for all lanes.
LANES_INLINE void compare_by_ranges(Gang *gang, const GangOp *op, Algebra algebra) {
    const GangValue *a = gang_value(gang, op, 1), *b = gang_value(gang, op, 2);
    bool is_signed = algebra != ALGEBRA_LESS_UNSIGNED;
    LaneRange x, y;
    if (!a->pattern || !b->pattern) return gang_compare(gang, op);
    const Memo *last = gang->recalls[op->number].last;
    if (last && last->key.bases[0] == a->base && last->key.bases[1] == b->base &&
        last->key.patterns[0] == a->pattern && last->key.patterns[1] == b->pattern)
        return set_comparison(gang, op, last->mask);
    if (value_range(a, is_signed, &x) && value_range(b, is_signed, &y)) {
        bool equals = algebra == ALGEBRA_EQUAL;
        bool always = equals ? a->pattern == b->pattern && a->base == b->base : x.high < y.low;
        bool never = equals ? x.high < y.low || y.high < x.low : x.low >= y.high;
        if (always || never) return set_comparison(gang, op, (GangMask){0} - (Mask)always);
    }
    gang_compare(gang, op);
}

static void gang_equal(Gang *gang, const GangOp *op) { compare_by_ranges(gang, op, ALGEBRA_EQUAL); }
static void gang_less_unsigned(Gang *gang, const GangOp *op) {
    compare_by_ranges(gang, op, ALGEBRA_LESS_UNSIGNED);
}
static void gang_less_signed(Gang *gang, const GangOp *op) {
    compare_by_ranges(gang, op, ALGEBRA_LESS_SIGNED);
}

static void gang_select(Gang *gang, const GangOp *op) {
    GangValue *result = gang_value(gang, op, 0), *a = gang_value(gang, op, 1),
              *b = gang_value(gang, op, 2);
    GangMask *first = &gang_value(gang, op, 3)->mask;
    const GangValue *only = gang_mask_is_empty(gang->mask & ~*first)  ? a
                            : gang_mask_is_empty(gang->mask & *first) ? b
                                                                      : NULL;
    bool kept = result_is_kept(gang, op);
    if (only && only->pattern && !kept) return value_set_pattern(result, only->pattern, only->base);
    LaneRows rows[] = {
        *value_rows(gang, a), *value_rows(gang, b), {(uint8_t *)first, sizeof(Mask)}};
    const SweepSpan *span = value_open_home(gang, result, kept);
    op->sweep(op->op, span, &result->rows, rows, rows + 1, rows + 2);
}

// Where all warps ask for the same lanes, those are worked out once.
static void gang_shuffle(Gang *gang, const GangOp *op) {
    const LaneRows *lanes = value_rows(gang, gang_value(gang, op, 3)),
                   *limits = value_rows(gang, gang_value(gang, op, 4));
    if (lanes->stride | limits->stride) return PER_ISA(gang_run_each_warp)(gang, op);
    LANES_ALIGNED int32_t from[WARP_LANES];
    const int32_t *bs = (int32_t *)lanes->lanes, *cs = (int32_t *)limits->lanes;
    ShuffleMode mode = (ShuffleMode)op->op->detail;
    Mask inside = mode == SHUFFLE_UP     ? find_shuffle_sources(from, bs, cs, SHUFFLE_UP)
                  : mode == SHUFFLE_DOWN ? find_shuffle_sources(from, bs, cs, SHUFFLE_DOWN)
                  : mode == SHUFFLE_BUTTERFLY
                      ? find_shuffle_sources(from, bs, cs, SHUFFLE_BUTTERFLY)
                      : find_shuffle_sources(from, bs, cs, SHUFFLE_INDEX);
    const LaneRows source = *value_rows(gang, gang_value(gang, op, 2));
    GangValue *result = gang_value(gang, op, 0);
    const SweepSpan span = *value_open_home(gang, result, result_is_kept(gang, op));
    const LaneRows to = result->rows;
    for (size_t warp = span.first; warp < span.end; warp++) {
        LANES_ALIGNED uint32_t results[WARP_LANES];
        permute_lanes(results, (uint32_t *)(source.lanes + warp * source.stride), from);
        lanes_write(to.lanes + warp * to.stride, results, sizeof *results,
                    span.masks ? span.masks[warp] : ALL_LANES);
    }
    set_gang_predicate(gang, op, 1, (GangMask){0} + inside);
}

#define PREDICATE_LOGIC(name, expression)                                   \
    static void name(Gang *gang, const GangOp *op) {                        \
        __attribute__((unused)) GangMask a = gang_value(gang, op, 1)->mask, \
                                         b = gang_value(gang, op, 2)->mask; \
        set_gang_predicate(gang, op, 0, expression);                        \
    }
PREDICATE_LOGIC(gang_predicate_move, a)
PREDICATE_LOGIC(gang_predicate_not, ~a)
PREDICATE_LOGIC(gang_predicate_and, (a & b))
PREDICATE_LOGIC(gang_predicate_or, a | b)
PREDICATE_LOGIC(gang_predicate_xor, a ^ b)

GangHandler *PER_ISA(gang_predicate_handler)(const GangOp *op) {
    static GangHandler *const handlers[ALGEBRA_KINDS] = {
        [ALGEBRA_EQUAL] = gang_equal,
        [ALGEBRA_LESS_UNSIGNED] = gang_less_unsigned,
        [ALGEBRA_LESS_SIGNED] = gang_less_signed,
        [ALGEBRA_COMPARE] = gang_compare,
        [ALGEBRA_SELECT] = gang_select,
        [ALGEBRA_SHUFFLE] = gang_shuffle,
        [ALGEBRA_PREDICATE_MOVE] = gang_predicate_move,
        [ALGEBRA_PREDICATE_NOT] = gang_predicate_not,
        [ALGEBRA_PREDICATE_AND] = gang_predicate_and,
        [ALGEBRA_PREDICATE_OR] = gang_predicate_or,
        [ALGEBRA_PREDICATE_XOR] = gang_predicate_xor,
    };
    return handlers[op->algebra];
}
