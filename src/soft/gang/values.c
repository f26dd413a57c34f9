// A gang's values in the form that ordinary handlers expect.
#include "soft/gang/handlers.h"

LANES_INLINE void spread_pattern(uint8_t *row, const int32_t *offsets, uint64_t base, bool wide) {
    LANES_ALIGNED uint64_t wides[WARP_LANES];
    LANES_ALIGNED uint32_t words[WARP_LANES];
    if (wide) {
        ALL_LANES_DO(lane) wides[lane] = base + (uint64_t)(int64_t)offsets[lane];
        lanes_copy(row, wides, sizeof wides);
    } else {
        ALL_LANES_DO(lane) words[lane] = (uint32_t)base + (uint32_t)offsets[lane];
        lanes_copy(row, words, sizeof words);
    }
}

LANES_INLINE void spread_indexed(uint8_t *row, const int32_t *words, const GangValue *value) {
    LANES_ALIGNED uint64_t wides[WARP_LANES];
    // An unsigned word is 2^31 more than the signed one that has its top bit flipped.
    int32_t flip = value->words_signed ? 0 : INT32_MIN, scale = value->scale;
    uint64_t base = value->base - (uint64_t)((int64_t)flip * scale);
    ALL_LANES_DO(lane)
    wides[lane] = base + (uint64_t)((int64_t)(words[lane] ^ flip) * scale);
    lanes_copy(row, wides, sizeof wides);
}

static void spread_at_home(Gang *gang, GangValue *value) {
    const LanePattern *pattern = value->pattern;
    uint8_t *row = value->home;
    size_t stride = gang->frame_bytes, count = gang->warp_count;
    uint64_t base = value->base;
    bool wide = value_is_wide(value);
    for (size_t warp = 0; pattern && warp < count; warp++)
        spread_pattern(row + warp * stride, pattern->lanes + warp * WARP_LANES, base, wide);
    for (size_t warp = 0; !pattern && warp < count; warp++)
        spread_indexed(row + warp * stride, (int32_t *)(value->words + warp * stride), value);
    value->rows = (LaneRows){row, stride};
}

void PER_ISA(value_spread)(Gang *gang, GangValue *value) {
    if (!value_is_uniform(value)) return spread_at_home(gang, value);
    static const int32_t alike[WARP_LANES] = {0};
    spread_pattern(value->spare, alike, value->base, value_is_wide(value));
    value->rows = (LaneRows){value->spare, 0};
}

void PER_ISA(value_bring_home)(Gang *gang, GangValue *value) {
    LaneRows from = value->rows, to = {value->home, gang->frame_bytes};
    if (!from.lanes) return spread_at_home(gang, value);
    if (from.lanes == to.lanes) return;
    size_t count = gang->warp_count;
    bool wide = value_is_wide(value);
    for (size_t warp = 0; wide && warp < count; warp++)
        lanes_copy(to.lanes + warp * to.stride, from.lanes + warp * from.stride, 8 * WARP_LANES);
    for (size_t warp = 0; !wide && warp < count; warp++)
        lanes_copy(to.lanes + warp * to.stride, from.lanes + warp * from.stride, 4 * WARP_LANES);
    value->rows = to;
}

// Returns a bit for each operand that is a predicate and no constant.
static uint32_t bring_operands_home(Gang *gang, const GangOp *op, const OpOrigin *origin) {
    uint32_t predicates = 0;
    for (unsigned i = 0; i < origin->operand_count; i++) {
        GangValue *value = gang_value(gang, op, i);
        if (operand_is_constant(op->op->operands[i])) continue;
        if (origin->kinds[i] == VALUE_PREDICATE)
            predicates |= 1U << i;
        else if (!(origin->written >> i & 1) && value->rows.lanes != value->home)
            PER_ISA(value_bring_home)(gang, value);
    }
    EACH_LANE(i, origin->written & ~predicates)
    value_open_home(gang, gang_value(gang, op, i), gang->kept & register_set_of(op->values[i]));
    return predicates;
}

void PER_ISA(gang_run_each_warp)(Gang *gang, const GangOp *op) {
    const Op *own = op->op;
    if (!op->handler) return;
    const OpOrigin *origin = &gang->worker->grid->code->origins[own->origin];
    uint32_t predicates = bring_operands_home(gang, op, origin);
    EACH_LANE(number, gang_mask_warps(gang->mask)) {
        Warp *warp = &gang->warps[number];
        warp->live = gang->live[number];
        warp->active = gang->path[number];
        EACH_LANE(i, predicates)
        *(Mask *)op_result(warp, own, i) = gang_value(gang, op, i)->mask[number];
        op->handler(warp, own, gang->mask[number]);
        EACH_LANE(i, predicates & origin->written)
        gang_value(gang, op, i)->mask[number] = op_predicate(warp, own, i);
    }
}
