// The parts of a gang that are compiled for each instruction set.
#pragma once

#include "soft/gang/gang.h"

// ---- turn.c ----

// Runs until its warps have ended, wait at the barrier or have yielded (true), or it has disbanded.
bool PER_ISA(gang_run)(Gang *gang);

// ---- dispatch.c ----

GangHandler *PER_ISA(gang_handler)(const GangOp *op, const SiteInfo *site);
void PER_ISA(gang_run_guarded)(Gang *gang, const GangOp *op);

// ---- products.c and sums.c ----

void PER_ISA(gang_run_products)(Gang *gang, const GangOp *op);
void PER_ISA(gang_add_words)(Gang *gang, const GangOp *op);

// ---- values.c ----

// Gives rows to a value that has none.
void PER_ISA(value_spread)(Gang *gang, GangValue *value);
// Puts a register's lanes where its warps look for them.
void PER_ISA(value_bring_home)(Gang *gang, GangValue *value);
// Any op: calls its handler for each warp.
void PER_ISA(gang_run_each_warp)(Gang *gang, const GangOp *op);

LANES_INLINE const LaneRows *value_rows(Gang *gang, GangValue *value) {
    if (!value->rows.lanes) PER_ISA(value_spread)(gang, value);
    return &value->rows;
}

// Readies a register for being written at home, and gives the span to write.
LANES_INLINE const SweepSpan *value_open_home(Gang *gang, GangValue *value, bool kept) {
    if (kept && value->rows.lanes != value->home) PER_ISA(value_bring_home)(gang, value);
    value_set_rows(value, value->home, gang->frame_bytes);
    return kept ? &gang->masked_span : &gang->span;
}

static const SweepSpan one_warp_span = {NULL, 0, 1};

LANES_INLINE bool result_is_kept(const Gang *gang, const GangOp *op) {
    return gang->kept & op->result;
}

// ---- sweeping.c: ops that have a sweep ----

// Lane by lane.
void PER_ISA(gang_sweep_rows)(Gang *gang, const GangOp *op);
// Through a memo if the sources have patterns, else lane by lane.
void PER_ISA(gang_sweep_anything)(Gang *gang, const GangOp *op);

// The usual case, with nothing to do but sweep: the sources have rows, and one has nothing else and
// differs among warps. Otherwise false.
LANES_INLINE bool sweep_if_ready(Gang *gang, const GangOp *op, unsigned sources) {
    GangValue *result = gang_value(gang, op, 0), *a = gang_value(gang, op, 1);
    GangValue *b = sources > 1 ? gang_value(gang, op, 2) : a,
              *c = sources > 2 ? gang_value(gang, op, 3) : a;
    if (!a->rows.lanes || !b->rows.lanes || !c->rows.lanes ||
        (a->pattern && b->pattern && c->pattern) ||
        !(a->rows.stride | b->rows.stride | c->rows.stride))
        return false;
    bool kept = result_is_kept(gang, op);
    if (result->rows.lanes != result->home) {
        if (kept || op->in_place) return false;
        result->rows = (LaneRows){result->home, gang->frame_bytes};
    }
    result->pattern = NULL;
    op->sweep(op->op, kept ? &gang->masked_span : &gang->span, &result->rows, &a->rows, &b->rows,
              &c->rows);
    return true;
}

// The op's result for its sources, which have patterns, with `base` in place of the first's. NULL
// if that is not worth keeping.
const Memo *PER_ISA(gang_recall)(Gang *gang, const GangOp *op, uint64_t base);

// The least and greatest lane of a value with a pattern, as numbers that compare as the value does.
typedef struct {
    int64_t low, high;
} LaneRange;

// False if the lanes wrap round.
LANES_INLINE bool word_range(const GangValue *value, bool is_signed, LaneRange *range) {
    int64_t base = is_signed ? (int64_t)(int32_t)value->base : (int64_t)value->base;
    int64_t least = is_signed ? INT32_MIN : 0;
    *range = (LaneRange){base + value->pattern->low, base + value->pattern->high};
    return range->low >= least && range->high <= least + UINT32_MAX;
}

// The same for either width.
LANES_INLINE bool value_range(const GangValue *value, bool is_signed, LaneRange *range) {
    if (LIKELY(!value_is_wide(value))) return word_range(value, is_signed, range);
    int64_t base = (int64_t)(value->base ^ (uint64_t)!is_signed << 63);
    return !__builtin_add_overflow(base, value->pattern->low, &range->low) &&
           !__builtin_add_overflow(base, value->pattern->high, &range->high);
}

// ---- Each file's handlers. NULL for an op that is not theirs ----

GangHandler *PER_ISA(gang_sweep_handler)(const GangOp *op);
GangHandler *PER_ISA(gang_algebra_handler)(const GangOp *op);
GangHandler *PER_ISA(gang_predicate_handler)(const GangOp *op);
GangHandler *PER_ISA(gang_scalar_handler)(const SiteInfo *site);
GangHandler *PER_ISA(gang_elements_handler)(const SiteInfo *site);
