// Ops that do the same to each lane: on rows, or once and for all on patterns.
#include "soft/gang/handlers.h"

void PER_ISA(gang_sweep_rows)(Gang *gang, const GangOp *op) {
    GangValue *result = gang_value(gang, op, 0);
    const LaneRows a = *value_rows(gang, gang_value(gang, op, 1)),
                   b = *value_rows(gang, gang_value(gang, op, 2)),
                   c = *value_rows(gang, gang_value(gang, op, 3));
    bool kept = result_is_kept(gang, op), alike = !kept && !(a.stride | b.stride | c.stride);
    const SweepSpan *span = alike ? &one_warp_span : value_open_home(gang, result, kept);
    if (alike) value_set_rows(result, result->spare, 0);
    op->sweep(op->op, span, &result->rows, &a, &b, &c);
}

typedef union {
    LANES_ALIGNED uint64_t wides[GANG_LANES];
    uint32_t words[GANG_LANES];
} GangLanes;

static LaneRows spread_for_memo(GangLanes *lanes, const LanePattern *pattern, uint64_t base,
                                bool wide) {
    for (unsigned i = 0; wide && i < GANG_LANES; i++)
        lanes->wides[i] = base + (uint64_t)(int64_t)pattern->lanes[i];
    for (unsigned i = 0; !wide && i < GANG_LANES; i++)
        lanes->words[i] = (uint32_t)base + (uint32_t)pattern->lanes[i];
    return (LaneRows){(uint8_t *)lanes, WARP_LANES * (wide ? 8 : 4)};
}

static void keep_lanes_in_memo(Gang *gang, Memo *memo, const GangLanes *lanes, bool wide) {
    LANES_ALIGNED int32_t offsets[GANG_LANES];
    uint64_t base = wide ? lanes->wides[0] : lanes->words[0], lost = 0;
    for (unsigned i = 0; wide && i < GANG_LANES; i++) {
        offsets[i] = (int32_t)(lanes->wides[i] - base);
        lost |= (lanes->wides[i] - base) ^ (uint64_t)(int64_t)offsets[i];
    }
    for (unsigned i = 0; !wide && i < GANG_LANES; i++)
        offsets[i] = (int32_t)(lanes->words[i] - (uint32_t)base);
    memo->base = base;
    memo->pattern = lost ? NULL : pattern_of(gang->worker->patterns, offsets);
}

__attribute__((noinline)) static void work_out_memo(Gang *gang, const GangOp *op, Memo *memo) {
    GangLanes lanes[4];
    LaneRows sources[3];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = spread_for_memo(&lanes[1 + i], memo->key.patterns[i], memo->key.bases[i],
                                     value_is_wide(gang_value(gang, op, 1 + i)));
    bool compares = op->algebra >= ALGEBRA_EQUAL;
    bool wide = !compares && value_is_wide(gang_value(gang, op, 0));
    LaneRows rows = compares ? (LaneRows){(uint8_t *)&memo->mask, sizeof(Mask)}
                             : (LaneRows){(uint8_t *)lanes, WARP_LANES * (wide ? 8 : 4)};
    op->sweep(op->op, &(SweepSpan){NULL, 0, GANG_WARPS}, &rows, sources, sources + 1, sources + 2);
    if (!compares) keep_lanes_in_memo(gang, memo, lanes, wide);
}

const Memo *PER_ISA(gang_recall)(Gang *gang, const GangOp *op, uint64_t base) {
    const GangValue *a = gang_value(gang, op, 1), *b = gang_value(gang, op, 2),
                    *c = gang_value(gang, op, 3);
    Memo *memo = gang->recalls[op->number].last;
    if (memo && memo->key.patterns[0] == a->pattern && memo->key.patterns[1] == b->pattern &&
        memo->key.patterns[2] == c->pattern && memo->key.bases[0] == base &&
        memo->key.bases[1] == b->base && memo->key.bases[2] == c->base)
        return memo;
    MemoKey key = {op, {a->pattern, b->pattern, c->pattern}, {base, b->base, c->base}};
    bool is_new;
    memo = memo_for(gang->worker->patterns, &key, &is_new);
    if (is_new) work_out_memo(gang, op, memo);
    return memo;
}

__attribute__((noinline)) static void sweep_patterns(Gang *gang, const GangOp *op) {
    GangValue *result = gang_value(gang, op, 0), *a = gang_value(gang, op, 1),
              *b = gang_value(gang, op, 2), *c = gang_value(gang, op, 3);
    if (value_is_uniform(a) && value_is_uniform(b) && value_is_uniform(c)) {
        LaneRows row = {result->spare, 0};
        op->sweep(op->op, &one_warp_span, &row, value_rows(gang, a), value_rows(gang, b),
                  value_rows(gang, c));
        value_set_pattern(result, &uniform_pattern, *(const uint64_t *)row.lanes);
        result->rows = row;
        return;
    }
    const Memo *memo = PER_ISA(gang_recall)(gang, op, a->base);
    if (memo && memo->pattern)
        value_set_pattern(result, memo->pattern, memo->base);
    else
        PER_ISA(gang_sweep_rows)(gang, op);
}

void PER_ISA(gang_sweep_anything)(Gang *gang, const GangOp *op) {
    if (gang_value(gang, op, 1)->pattern && gang_value(gang, op, 2)->pattern &&
        gang_value(gang, op, 3)->pattern && !result_is_kept(gang, op))
        sweep_patterns(gang, op);
    else
        PER_ISA(gang_sweep_rows)(gang, op);
}

#define SWEEP_OF_SOURCES(name, count)                                                 \
    static void name(Gang *gang, const GangOp *op) {                                  \
        if (!sweep_if_ready(gang, op, count)) PER_ISA(gang_sweep_anything)(gang, op); \
    }
SWEEP_OF_SOURCES(gang_sweep1, 1)
SWEEP_OF_SOURCES(gang_sweep2, 2)
SWEEP_OF_SOURCES(gang_sweep3, 3)

GangHandler *PER_ISA(gang_sweep_handler)(const GangOp *op) {
    return op->sources == 3 ? gang_sweep3 : op->sources == 2 ? gang_sweep2 : gang_sweep1;
}
