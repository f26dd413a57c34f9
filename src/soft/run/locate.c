// Learning a site's pattern, and finding the memory that it falls in.
#include "soft/run/site.h"

typedef struct {
    LANES_ALIGNED int32_t offsets[WARP_LANES];
    int32_t low, high;
} AccessPattern;

// False if it spreads too far, or its lanes differ in alignment.
LANES_INLINE bool measure_pattern(AccessPattern *pattern, const SiteInfo *info, const void *base,
                                  Mask mask) {
    LANES_ALIGNED int32_t offsets[WARP_LANES];
    // Addresses mostly lie near one another, those of idle lanes too: one test does for all.
    bool far = false;
    if (info->wide) {
        const uint64_t *lanes = base, first = lanes[first_lane(mask)];
        uint64_t spread = 0;
        ALL_LANES_DO(lane) offsets[lane] = (int32_t)(lanes[lane] - first);
        ALL_LANES_DO(lane) spread |= lanes[lane] - first + WIDEST_OFFSET;
        far = spread >= UINT64_C(2) * WIDEST_OFFSET &&
              mask & LANES_WHERE(lane, lanes[lane] - first + WIDEST_OFFSET >=
                                           UINT64_C(2) * WIDEST_OFFSET);
    } else {
        const uint32_t *lanes = base, first = lanes[first_lane(mask)];
        ALL_LANES_DO(lane) offsets[lane] = (int32_t)(lanes[lane] - first);
    }
    int32_t low = 0, high = 0, bits = 0;
    ALL_LANES_DO(lane) {
        int32_t offset = offsets[lane] & -(int32_t)lanes_has(mask, lane);
        pattern->offsets[lane] = offset;
        low = offset < low ? offset : low;
        high = offset > high ? offset : high;
        bits |= offset;
    }
    pattern->low = low;
    pattern->high = high;
    return !far && low >= -WIDEST_OFFSET && high < WIDEST_OFFSET && !(bits & (info->bytes - 1));
}

// Whether each half of the warp steps by `stride` from some start. Sets the site's `halves`.
LANES_INLINE bool halves_step_by(Site *site, int32_t stride) {
    Mask upper = site->mask >> HALF_WARP;
    int32_t lead = upper ? (int32_t)first_lane(upper) : 0;
    int32_t low = -stride * (int32_t)first_lane(site->mask);
    int32_t high = site->pattern[HALF_WARP + lead] - stride * lead;
    site->halves[0] = low;
    site->halves[1] = high;
    return !(site->mask &
             LANES_WHERE(lane, site->pattern[lane] != (lane < HALF_WARP ? low : high) +
                                                          stride * (int32_t)(lane % HALF_WARP)));
}

static bool replace_site_pattern(Worker *worker, Site *site, const void *base, Mask mask) {
    AccessPattern pattern;
    if (!measure_pattern(&pattern, site->info, base, mask)) return false;
    site_flush(worker, site);
    ALL_LANES_DO(lane) site->pattern[lane] = pattern.offsets[lane];
    site->mask = mask;
    site->low = pattern.low + site->info->group_low;
    site->span = (uint32_t)(pattern.high + site->info->group_high - site->low) + site->info->bytes;
    site->shape = halves_step_by(site, site->info->bytes) ? SHAPE_CONTIGUOUS
                  : halves_step_by(site, 0)               ? SHAPE_UNIFORM
                                                          : SHAPE_SCATTERED;
    if (site->heard) {
        WatchedAccess access = {.offsets = site->pattern, .masks = &mask, .warp_count = 1};
        watched_find_stride(&access);
        site->stride = access.stride;
    }
    return true;
}

// Makes the site's pattern and space those of the access. False if no pattern can hold it.
LANES_INLINE bool fit_site_to_access(Warp *warp, const Op *op, Site *site, Mask mask,
                                     PtxSpace space, uint64_t address) {
    Worker *worker = warp->state->worker;
    const void *base = op_lanes(warp, op, site->info->operand);
    uint64_t first = address - (uint64_t)site->offset;
    bool repeats = site->info->wide ? site_repeats(site, base, true, first, mask)
                                    : site_repeats(site, base, false, first, mask);
    if (!repeats && !replace_site_pattern(worker, site, base, mask)) return false;
    if (space != site->space) site_enter_space(worker, site, space);
    return true;
}

LANES_INLINE bool pattern_lies_below(const Site *site, uint32_t address, uint32_t limit) {
    int64_t low = (int64_t)address + site->low;
    return low >= 0 && low + site->span <= limit;
}

bool PER_ISA(site_tell_observer)(Warp *warp, const Op *op, const Site *site, const Site *leader,
                                 uint64_t first) {
    const SiteInfo *group = leader->info;
    int32_t low = leader->low - group->group_low;
    LANES_ALIGNED uint64_t addresses[WARP_LANES];
    LANES_ALIGNED uint32_t offsets[WARP_LANES];
    const void *values[OP_MAX_OPERANDS];
    if (leader->space == PTX_SHARED) first = (uint32_t)first;
    ALL_LANES_DO(lane) addresses[lane] = first + (uint64_t)(int64_t)leader->pattern[lane];
    ALL_LANES_DO(lane) offsets[lane] = (uint32_t)(leader->pattern[lane] - low);
    ObservedAccess access = observed_access_of(warp, op, site, leader->space, values);
    access.mask = leader->mask;
    access.addresses = addresses;
    access.limit =
        leader->space == PTX_LOCAL ? warp->state->frame->local_top : warp->block->shared_bytes;
    access.low = first + (uint64_t)(int64_t)low;
    access.span = leader->span - (uint32_t)(group->group_high - group->group_low);
    access.offsets = offsets;
    access.in_halves = leader->shape == SHAPE_CONTIGUOUS;
    const Observer *observer = warp->block->launch->observer;
    return observer->sound_access(observer->context, warp, op, &access);
}

uint8_t *PER_ISA(site_locate)(Warp *warp, const Op *op, Site *site, Mask mask) {
    Worker *worker = warp->state->worker;
    const SiteInfo *info = site->info;
    uint64_t address = site_address(warp, op, site, first_lane(mask));
    PtxSpace space = info->space ? info->space : generic_space(address);
    if (space == PTX_LOCAL || space == PTX_PARAM || address & (info->bytes - 1) ||
        !fit_site_to_access(warp, op, site, mask, space, address))
        return NULL;
    uint8_t *host = NULL;
    if (space != PTX_SHARED)
        host = site_find_global(worker, site, space,
                                &(GlobalLanes){address, address + (uint64_t)(int64_t)site->low,
                                               site->span, site->pattern, &site->mask, 1,
                                               site->shape != SHAPE_SCATTERED});
    else if (pattern_lies_below(site, (uint32_t)address, warp->block->shared_bytes))
        host = warp->block->shared + (uint32_t)address;
    if (host && site->observed && space != PTX_SHARED) site_prefetch(site, address, host);
    if (!host || (site->observed && !PER_ISA(site_tell_observer)(warp, op, site, site, address)))
        return NULL;
    site_hit(warp, op, site, address, site->heard);
    return host;
}

bool PER_ISA(site_locate_local)(Warp *warp, const Op *op, Site *site, Mask mask, uint32_t *first) {
    const WarpState *state = warp->state;
    const SiteInfo *info = site->info;
    uint64_t address = site_address(warp, op, site, first_lane(mask));
    if ((info->space ? info->space : generic_space(address)) != PTX_LOCAL) return false;
    *first = (uint32_t)address + (info->framed ? state->frame->local_base : 0);
    unsigned alignment = info->hidden && info->bytes > 4 ? 4 : info->bytes;
    if (*first & (alignment - 1) || !fit_site_to_access(warp, op, site, mask, PTX_LOCAL, address) ||
        !pattern_lies_below(site, *first, state->frame->local_top) ||
        (site->observed && !PER_ISA(site_tell_observer)(warp, op, site, site, *first)))
        return false;
    site_hit(warp, op, site, *first, site->heard);
    return true;
}
