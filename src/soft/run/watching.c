// Telling watchers of the accesses of single warps.
#include "base/vec.h"
#include "soft/run/site.h"

// The time model has no use for the loads and stores of other spaces, which are many.
void sites_follow_watchers(Worker *worker) {
    bool all = arrlenu(worker->watchers) > (worker->sampler != NULL);
    worker->lone_sampler = all ? NULL : worker->sampler;
    for (Site *site = worker->sites; site < worker->sites + arrlen(worker->grid->code->sites);
         site++) {
        const SiteInfo *info = site->info;
        bool sampled =
            worker->sampler && (info->space <= PTX_GLOBAL || info->kind == ACCESS_ATOMIC);
        site->heard = (all || sampled) && !info->hidden;
        site->observed = worker->grid->observer && !info->hidden;
        site->watched = site->heard || site->observed;
        arreach(variable, site->observed ? worker->grid->code->shared_variables : NULL) {
            if (variable->name == info->variable) site->variable = variable;
        }
    }
}

void watched_find_stride(WatchedAccess *access) {
    int32_t first = -1;
    int64_t stride = 0;
    access->stride = STRIDE_NONE;
    for (int32_t warp = 0, seen = 0; warp < access->warp_count; warp++) {
        EACH_LANE(lane, access->masks[warp]) {
            int32_t thread = warp * WARP_LANES + (int32_t)lane;
            if (!seen++) first = thread;
            int64_t distance = (int64_t)access->offsets[thread] - access->offsets[first];
            if (seen == 2) stride = distance / (thread - first);
            if (distance != stride * (thread - first)) return;
        }
    }
    access->stride = (int32_t)stride;
}

static WatchedAccess watched_access_of(const Warp *warp, const Op *op, const SiteInfo *info,
                                       PtxSpace space) {
    return (WatchedAccess){.op = op,
                           .first_warp = (uint8_t)warp->number,
                           .warp_count = 1,
                           .space = (uint8_t)space,
                           .kind = info->kind,
                           .bytes = info->bytes};
}

void site_tell_watchers(const Warp *warp, const Op *op, const Site *site, const Site *leader,
                        uint64_t first) {
    WatchedAccess access = watched_access_of(warp, op, site->info, leader->space);
    access.base =
        leader->space == PTX_GLOBAL || leader->space == PTX_CONST ? first : (uint32_t)first;
    access.stride = leader->stride;
    access.low = leader->low - leader->info->group_low;
    access.span = leader->span;
    access.offsets = leader->pattern;
    access.masks = &leader->mask;
    watchers_tell(warp->state->worker, warp->block, &(const WatchedAccess *){&access}, 1);
}

// Lanes too far apart for offsets go in several parts.
void lanes_tell_watchers(const Warp *warp, const Op *op, const SiteInfo *info, PtxSpace space,
                         const uint64_t addresses[WARP_LANES], Mask mask) {
    int32_t offsets[WARP_LANES] = {0};
    WatchedAccess access = watched_access_of(warp, op, info, space);
    for (Mask near; mask; mask &= ~near) {
        access.base = addresses[first_lane(mask)];
        near = 0;
        EACH_LANE(lane, mask) {
            offsets[lane] = (int32_t)(addresses[lane] - access.base);
            near |=
                (Mask)(addresses[lane] - access.base + WIDEST_OFFSET < UINT64_C(2) * WIDEST_OFFSET)
                << lane;
        }
        access.offsets = offsets;
        access.masks = &near;
        watched_find_stride(&access);
        watchers_tell(warp->state->worker, warp->block, &(const WatchedAccess *){&access}, 1);
    }
}
