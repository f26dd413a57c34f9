// The parts of a gang that are compiled for each instruction set.
#pragma once

#include "soft/gang/gang.h"

// ---- turn.c ----

// Runs until its warps have ended, wait at the barrier or have yielded (true), or it has disbanded.
bool PER_ISA(gang_run)(Gang *gang);

// ---- dispatch.c ----

GangHandler *PER_ISA(gang_handler)(const GangOp *op, const SiteInfo *site);
void PER_ISA(gang_run_guarded)(Gang *gang, const GangOp *op);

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

// Readies a register for being written at home. Returns the masks to write under, or NULL if all
// lanes may be written.
LANES_INLINE const Mask *value_open_home(Gang *gang, GangValue *value, bool kept) {
    if (kept && value->rows.lanes != value->home) PER_ISA(value_bring_home)(gang, value);
    value_set_rows(value, value->home, gang->frame_bytes);
    return kept ? (const Mask *)&gang->mask : NULL;
}

LANES_INLINE bool result_is_kept(const Gang *gang, const GangOp *op) {
    return gang->kept & op->result;
}

// ---- sweeping.c: ops that have a sweep ----

// Lane by lane.
void PER_ISA(gang_sweep_rows)(Gang *gang, const GangOp *op);
// Through a memo if the sources have patterns, else lane by lane.
void PER_ISA(gang_sweep)(Gang *gang, const GangOp *op);
// The op's result for its sources, which have patterns, with `base` in place of the first's. NULL
// if that is not worth keeping.
const Memo *PER_ISA(gang_recall)(Gang *gang, const GangOp *op, uint64_t base);

// The least and greatest lane of a value with a pattern, as numbers that compare as the value does.
typedef struct {
    int64_t low, high;
} LaneRange;

// False if the lanes wrap round.
LANES_INLINE bool value_range(const GangValue *value, bool is_signed, LaneRange *range) {
    if (value_is_wide(value)) {
        int64_t base = (int64_t)(value->base ^ (uint64_t)!is_signed << 63);
        return !__builtin_add_overflow(base, value->pattern->low, &range->low) &&
               !__builtin_add_overflow(base, value->pattern->high, &range->high);
    }
    int64_t base = is_signed ? (int64_t)(int32_t)value->base : (int64_t)value->base;
    int64_t least = is_signed ? INT32_MIN : 0;
    *range = (LaneRange){base + value->pattern->low, base + value->pattern->high};
    return range->low >= least && range->high <= least + UINT32_MAX;
}

// ---- algebra.c, predicates.c and memory.c. NULL for what is not theirs ----

GangHandler *PER_ISA(gang_algebra_handler)(const GangOp *op);
GangHandler *PER_ISA(gang_predicate_handler)(const GangOp *op);
GangHandler *PER_ISA(gang_memory_handler)(const GangOp *op, const SiteInfo *site);
