// Which handler a gang's op gets, and guards.
#include "soft/gang/handlers.h"

static GangHandler *gang_memory_handler(const GangOp *op, const SiteInfo *site) {
    if (site->space == PTX_LOCAL || site->space == PTX_PARAM ||
        (site->space == PTX_CONST && site->kind != ACCESS_LOAD))
        return NULL;
    if (op->algebra == ALGEBRA_ATOMIC_SUM) return PER_ISA(gang_add_words);
    if (!site->elements) return NULL;
    return site->elements == 1 && site->bytes >= 4 ? PER_ISA(gang_scalar_handler)(site)
                                                   : PER_ISA(gang_elements_handler)(site);
}

GangHandler *PER_ISA(gang_handler)(const GangOp *op, const SiteInfo *site) {
    GangHandler *handler = site                           ? gang_memory_handler(op, site)
                           : op->algebra >= ALGEBRA_EQUAL ? PER_ISA(gang_predicate_handler)(op)
                                                          : PER_ISA(gang_algebra_handler)(op);
    return handler     ? handler
           : op->sweep ? PER_ISA(gang_sweep_handler)(op)
                       : PER_ISA(gang_run_each_warp);
}

void PER_ISA(gang_run_guarded)(Gang *gang, const GangOp *op) {
    GangMask all = gang->mask, on = all & (gang->values[op->guard].mask ^ op->guard_invert);
    if (gang_mask_is_empty(on)) return;
    RegisterSet kept = gang->kept;
    if (!gang_mask_is_empty(on ^ all)) gang->kept = ~(RegisterSet)0;
    uint64_t *tally = gang->tallies[op->guard_tally];
    tally[TALLY_WARPS] += (uint64_t)__builtin_popcount(gang_use_mask(gang, on));
    tally[TALLY_LANES] += gang_mask_lanes(on);
    op->guarded(gang, op);
    gang_use_mask(gang, all);
    gang->kept = kept;
}
