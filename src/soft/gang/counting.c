// Counting a gang's access at once, when its shape will not be seen again.
#include "soft/gang/shape.h"

void PER_ISA(gang_count_access)(Gang *gang, const AccessShape *shape, uint32_t phase) {
    EACH_LANE(warp, gang_mask_warps(shape->mask))
    site_count_offsets(gang->worker, shape->site, shape->space, phase,
                       shape->offsets + warp * WARP_LANES, shape->mask[warp], 1);
}
