// Working out the shapes of accesses, and counting them at the end.
#include <stdlib.h>

#include "soft/gang/shape.h"

// Whether each half of each warp steps by `stride`. Sets the shape's `starts`.
static bool shape_steps_by(AccessShape *shape, int32_t stride) {
    for (unsigned half = 0; half < 2 * GANG_WARPS; half++) {
        const int32_t *offsets = shape->offsets + half * HALF_WARP;
        Mask lanes = (uint16_t)(shape->mask[half / 2] >> half % 2 * HALF_WARP);
        int32_t start =
            lanes ? offsets[first_lane(lanes)] - stride * (int32_t)first_lane(lanes) : 0;
        EACH_LANE(lane, lanes) {
            if (offsets[lane] != start + stride * (int32_t)lane) return false;
        }
        shape->starts[half / 2][half % 2] = start;
    }
    return true;
}

static void compare_shape_warps(AccessShape *shape, const Gang *gang, int32_t bytes) {
    const int32_t *first = shape->offsets + gang->first * WARP_LANES;
    shape->whole = shape->periodic = true;
    for (unsigned warp = gang->first; warp < gang->end; warp++) {
        shape->whole &= shape->mask[warp] == ALL_LANES;
        shape->periodic &=
            shape->mask[warp] == shape->mask[gang->first] &&
            !memcmp(shape->offsets + warp * WARP_LANES, first, WARP_LANES * sizeof *first);
    }
    shape->in_rows = shape->form == FORM_CONTIGUOUS && shape->whole && !gang->first;
    shape->row_stride = shape->starts[1][0] - shape->starts[0][0];
    for (unsigned warp = 0; warp < gang->end; warp++)
        shape->in_rows &=
            shape->starts[warp][1] == shape->starts[warp][0] + HALF_WARP * bytes &&
            shape->starts[warp][0] == shape->starts[0][0] + (int64_t)shape->row_stride * warp;
}

// Leaves `span` 0 if no shape can hold the lanes.
static void measure_shape(AccessShape *shape, const Gang *gang, int32_t bytes) {
    const int32_t *lanes = shape->pattern->lanes;
    int32_t low = INT32_MAX, high = INT32_MIN, bits = 0;
    for (unsigned warp = gang->first; warp < gang->end; warp++) {
        EACH_LANE(lane, shape->mask[warp]) {
            int32_t offset = lanes[warp * WARP_LANES + lane];
            low = offset < low ? offset : low;
            high = offset > high ? offset : high;
        }
    }
    for (unsigned warp = gang->first; warp < gang->end; warp++) {
        EACH_LANE(lane, shape->mask[warp])
        bits |= shape->own_offsets[warp * WARP_LANES + lane] =
            lanes[warp * WARP_LANES + lane] - low;
    }
    if ((int64_t)high - low >= WIDEST_OFFSET || bits & (bytes - 1)) return;
    shape->origin = low;
    shape->span = (uint32_t)(high - low + bytes);
    shape->form = low == high                    ? FORM_ONE_PLACE
                  : shape_steps_by(shape, bytes) ? FORM_CONTIGUOUS
                  : shape_steps_by(shape, 0)     ? FORM_BROADCAST
                                                 : FORM_SCATTERED;
    compare_shape_warps(shape, gang, bytes);
}

void shape_prepare_watched(AccessShape *shape, const Gang *gang, const GangOp *op) {
    const SiteInfo *info = shape->site->info;
    shape->watched =
        (WatchedAccess){.op = op->op,
                        .stride = shape->pattern ? shape->pattern->stride : STRIDE_NONE,
                        .low = shape->low,
                        .span = shape->span,
                        .offsets = shape->offsets,
                        .masks = (const Mask *)&shape->mask,
                        .warp_count = (uint8_t)gang->end,
                        .space = shape->space,
                        .kind = info->kind,
                        .bytes = info->bytes};
}

AccessShape *shape_for(Gang *gang, const GangOp *op, const LanePattern *pattern, PtxSpace space) {
    PatternStore *store = gang->worker->patterns;
    OpRecall *recall = &gang->recalls[op->number];
    uint64_t masks[GANG_WARPS / 2];
    memcpy(masks, &gang->mask, sizeof masks);
    uint64_t hash = hash_more(op->number, (uintptr_t)pattern + space);
    hash = hash_more(hash_more(hash, masks[0] + 3 * masks[1]), masks[2] + 3 * masks[3]);
    hash = hash_of_kind(hash, STORED_SHAPE);
    Site *site = &gang->sites[op->op->site];
    EACH_STORED(entry, store, hash) {
        AccessShape *shape = (AccessShape *)entry;
        if (shape->site != site || shape->pattern != pattern || shape->space != space ||
            !gang_mask_is_empty(shape->mask ^ gang->mask))
            continue;
        return shape->span ? recall_entry(recall, entry) : NULL;
    }
    AccessShape *shape = store_add(store, recall, hash, sizeof *shape);
    if (!shape) return NULL;
    shape->site = site;
    shape->offsets = shape->own_offsets;
    shape->pattern = pattern;
    shape->space = (uint8_t)space;
    shape->mask = gang->mask;
    shape->next = store->shapes;
    store->shapes = shape;
    measure_shape(shape, gang, site->info->bytes);
    if (site->watched) {
        shape_prepare_watched(shape, gang, op);
        watched_find_stride(&shape->watched);
        shape->watched.residues = &shape->residues;
    }
    return recall->last = shape->span ? shape : NULL;
}

void gangs_end_worker(Worker *worker) {
    PatternStore *store = worker->patterns;
    if (!store) return;
    for (AccessShape *shape = store->shapes; shape && worker->grid->launch->counting;
         shape = shape->next) {
        EACH_LANE(phase, shape->phases) {
            EACH_LANE(warp, gang_mask_warps(shape->mask))
            site_count_offsets(worker, shape->site, shape->space, phase,
                               shape->offsets + warp * WARP_LANES, shape->mask[warp],
                               shape->hits[phase]);
        }
    }
    arena_free(&store->arena);
    free(store);
}
