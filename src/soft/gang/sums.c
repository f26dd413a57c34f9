// A gang's atomic sums of words, whose old values nothing reads.
#include "soft/gang/shape.h"

void PER_ISA(gang_add_words)(Gang *gang, const GangOp *op) {
    uint8_t *host;
    const AccessShape *shape = PER_ISA(gang_locate)(gang, op, &host);
    if (!shape) return PER_ISA(gang_access_each_warp)(gang, op);
    const LaneRows rows = *value_rows(gang, gang_value(gang, op, 1));
    const bool shared = shape->space == PTX_SHARED;
    uint32_t sum = 0; // for neighbouring lanes at one address
    int32_t at = 0;
    EACH_LANE(warp, gang_mask_warps(gang->mask)) {
        const uint32_t *amounts = (const uint32_t *)(rows.lanes + warp * rows.stride);
        const int32_t *offsets = shape->offsets + warp * WARP_LANES;
        EACH_LANE(lane, shared ? gang->mask[warp] : 0) * (uint32_t *)(host + offsets[lane]) +=
            amounts[lane];
        EACH_LANE(lane, shared ? 0 : gang->mask[warp]) {
            if (offsets[lane] != at && sum)
                __atomic_fetch_add((uint32_t *)(host + at), sum, __ATOMIC_SEQ_CST);
            sum = (offsets[lane] == at ? sum : 0) + amounts[lane];
            at = offsets[lane];
        }
    }
    if (sum) __atomic_fetch_add((uint32_t *)(host + at), sum, __ATOMIC_SEQ_CST);
}
