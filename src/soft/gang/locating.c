// Finding the memory of a gang's access: by a shape that is kept, or from the lanes as they are.
#include "soft/code/words.h"
#include "soft/gang/shape.h"

// Lane L of warp W is at `base` + `scale` * its word.
typedef struct {
    LaneRows words;
    int32_t scale;
    bool is_signed;
    uint64_t base;
} AddressWords;

static PtxSpace space_of_address(const SiteInfo *info, uint64_t address) {
    return info->space ? info->space : generic_space(address);
}

// The host address of `*base`, which in shared memory becomes an offset, or NULL.
LANES_INLINE uint8_t *find_shape_bytes(Gang *gang, const AccessShape *shape, uint64_t *base) {
    Site *site = shape->site;
    uint64_t low = *base + (uint64_t)(int64_t)shape->low;
    if (low & (site->info->bytes - 1U) || space_of_address(site->info, low) != shape->space)
        return NULL;
    if (shape->space == PTX_SHARED) {
        low = (uint32_t)low;
        *base = low - (uint64_t)(int64_t)shape->low;
        return low + shape->span <= gang->block->shared_bytes ? gang->block->shared + *base : NULL;
    }
    if (shape->space != PTX_GLOBAL && shape->space != PTX_CONST) return NULL;
    if (!site_holds(site, low, shape->span) || shape->space != site->space)
        return site_find_global(gang->worker, site, shape->space,
                                &(GlobalLanes){*base, low, shape->span, shape->offsets,
                                               (const Mask *)&shape->mask, gang->end,
                                               shape->form != FORM_SCATTERED});
    site_cover(site, low, shape->span);
    return site->host + (*base - site->start);
}

// Cuts 64-bit addresses to their distances from the first. False if one is too far.
static bool narrow_addresses(Gang *gang, LaneRows rows, int32_t *words, AddressWords *found) {
    const uint64_t *lead = (const uint64_t *)(rows.lanes + gang->first * rows.stride);
    uint64_t first = lead[first_lane(gang->mask[gang->first])];
    for (size_t warp = gang->first, end = gang->end; warp < end; warp++) {
        const uint64_t *lanes = (const uint64_t *)(rows.lanes + warp * rows.stride);
        LANES_ALIGNED int32_t lows[WARP_LANES], highs[WARP_LANES];
        ALL_LANES_DO(lane) {
            lows[lane] = (int32_t)(lanes[lane] - first);
            highs[lane] = (int32_t)((lanes[lane] - first) >> 32);
        }
        if (gang->mask[warp] & LANES_WHERE(lane, highs[lane] != lows[lane] >> 31)) return false;
        lanes_copy(words + warp * WARP_LANES, lows, sizeof lows);
    }
    *found = (AddressWords){{(uint8_t *)words, WARP_LANES * sizeof *words}, 1, true, first};
    return true;
}

LANES_INLINE bool find_address_words(Gang *gang, GangValue *address, int32_t *scratch,
                                     AddressWords *found) {
    if (address->pattern)
        *found = (AddressWords){
            {(uint8_t *)address->pattern->lanes, 4 * WARP_LANES}, 1, true, address->base};
    else if (!value_is_wide(address))
        *found = (AddressWords){address->rows, 1, true, 0};
    else if (value_is_indexed(address) && address->scale > 0)
        *found = (AddressWords){{address->words, gang->frame_bytes},
                                address->scale,
                                address->words_signed,
                                address->base};
    else
        return narrow_addresses(gang, *value_rows(gang, address), scratch, found);
    return true;
}

// Fills in the offsets, from the first lane that runs. False as for shape_for.
LANES_INLINE bool measure_address_words(Gang *gang, const AddressWords *address,
                                        AccessShape *shape) {
    const LaneRows rows = address->words;
    const int32_t scale = address->scale, bytes = shape->site->info->bytes;
    const int32_t *first_row = (const int32_t *)(rows.lanes + gang->first * rows.stride);
    const int32_t lead = first_row[first_lane(gang->mask[gang->first])];
    Words lows = {0}, highs = {0};
#define MEASURE_WARPS(words)                                                               \
    EACH_LANE(warp, gang_mask_warps(gang->mask)) {                                         \
        const int32_t *row = (const int32_t *)(rows.lanes + warp * rows.stride);           \
        __attribute__((unused)) const Mask mask = gang->mask[warp];                        \
        __attribute__((unused)) const Words stand_in = (Words){0} + row[first_lane(mask)]; \
        for (unsigned at = 0; at < WARP_LANES; at += VECTOR_WORDS) {                       \
            Words distances = (words)-lead;                                                \
            lows = words_least(lows, distances);                                           \
            highs = words_greatest(highs, distances);                                      \
            *(Words *)(shape->own_offsets + warp * WARP_LANES + at) = distances * scale;   \
        }                                                                                  \
    }
    if (gang_mask_is_empty(~gang->mask & (GangMask)(gang->mask != 0)))
        MEASURE_WARPS(*(const Words *)(row + at))
    else
        MEASURE_WARPS(words_choose(stand_in, *(const Words *)(row + at), mask, at))
#undef MEASURE_WARPS
    int64_t least = words_least_of(lows), greatest = ~words_least_of(~highs);
    int64_t word = address->is_signed ? lead : (int64_t)(uint32_t)lead,
            floor = address->is_signed ? INT32_MIN : 0;
    if ((greatest - least) * scale >= WIDEST_OFFSET || word + least < floor ||
        word + greatest > floor + UINT32_MAX)
        return false;
    shape->offsets = shape->own_offsets;
    shape->low = (int32_t)(least * scale);
    shape->span = (uint32_t)((greatest - least) * scale + bytes);
    shape->lead = address->base + (uint64_t)(word * scale);
    Words bits = {0};
    EACH_LANE(warp, scale & (bytes - 1) ? gang_mask_warps(gang->mask) : 0) {
        for (unsigned at = 0; at < WARP_LANES; at += VECTOR_WORDS)
            bits |= *(Words *)(shape->own_offsets + warp * WARP_LANES + at);
    }
    return words_are_zero(bits & (bytes - 1));
}

// In shared memory, where reading too much is harmless, a pattern that fits as a whole will do.
LANES_INLINE bool take_whole_pattern(const Gang *gang, const GangValue *address,
                                     AccessShape *shape) {
    const LanePattern *pattern = address->pattern;
    const SiteInfo *info = shape->site->info;
    if (!pattern || info->space != PTX_SHARED || pattern->bits & (info->bytes - 1U)) return false;
    shape->lead = address->base;
    int64_t span = (int64_t)pattern->high - pattern->low + info->bytes;
    shape->offsets = pattern->lanes;
    shape->low = pattern->low;
    shape->span = (uint32_t)span;
    return (uint32_t)(address->base + (uint64_t)(info->offset + pattern->low)) + span <=
           gang->block->shared_bytes;
}

// Leaves `span` 0 if no shape can hold the lanes.
LANES_INLINE void measure_access(Gang *gang, GangValue *address, AccessShape *shape) {
    const Site *site = shape->site;
    AddressWords words;
    if (!take_whole_pattern(gang, address, shape) &&
        !(find_address_words(gang, address, shape->own_offsets, &words) &&
          measure_address_words(gang, &words, shape))) {
        shape->span = 0;
        return;
    }
    const LanePattern *pattern = shape->pattern = address->pattern;
    shape->mask = gang->mask;
    shape->compact_warps = 0;
    shape->form = shape->span == site->info->bytes                       ? FORM_ONE_PLACE
                  : pattern && pattern->lane_stride == site->info->bytes ? FORM_CONTIGUOUS
                                                                         : FORM_SCATTERED;
    if (shape->form == FORM_ONE_PLACE) memset(shape->starts, 0, sizeof shape->starts);
    for (unsigned warp = gang->first; shape->form == FORM_CONTIGUOUS && warp < gang->end; warp++) {
        Mask mask = gang->mask[warp];
        int32_t lane = mask ? (int32_t)first_lane(mask) : 0, bytes = site->info->bytes;
        shape->starts[warp][0] =
            mask ? shape->offsets[warp * WARP_LANES + lane] - lane * bytes : shape->low;
        shape->starts[warp][1] = shape->starts[warp][0] + HALF_WARP * bytes;
    }
}

// For addresses or masks that do not repeat. An address with no pattern always comes here.
LANES_INLINE uint8_t *locate_directly(Gang *gang, const GangOp *op, GangValue *address,
                                      AccessShape *shape) {
    shape->site = &gang->sites[op->op->site];
    if (!op->same_lanes || address->pattern) measure_access(gang, address, shape);
    if (!shape->span) return NULL;
    uint64_t base = shape->lead + (uint64_t)op->offset;
    shape->space = (uint8_t)space_of_address(shape->site->info, base);
    uint8_t *host = find_shape_bytes(gang, shape, &base);
    if (!host) return NULL;
    if (gang->block->launch->counting)
        PER_ISA(gang_count_access)(gang, shape, (uint32_t)base % SECTOR_BYTES);
    if (shape->site->watched) {
        shape_prepare_watched(shape, gang, op);
        tell_of_shape(gang, shape, base);
    }
    return host;
}

const AccessShape *PER_ISA(gang_locate)(Gang *gang, const GangOp *op, uint8_t **host) {
    const Site *site = &gang->sites[op->op->site];
    GangValue *address = gang_value(gang, op, op->algebra == ALGEBRA_ATOMIC_SUM ? 2 : 0);
    if (address->pattern) {
        uint64_t low = address->base + (uint64_t)site->offset;
        PtxSpace space = space_of_address(site->info, low);
        AccessShape *shape = gang->recalls[op->number].last;
        if (!shape || shape->pattern != address->pattern || shape->space != space ||
            !gang_mask_is_empty(shape->mask ^ gang->mask))
            shape = recall_is_resting(&gang->recalls[op->number])
                        ? NULL
                        : shape_for(gang, op, address->pattern, space);
        if (shape) low += (uint64_t)(int64_t)shape->origin;
        if (shape && (*host = find_shape_bytes(gang, shape, &low))) {
            shape_hit(gang, shape, low);
            if (space == PTX_GLOBAL)
                prefetch_shape_ahead(gang, shape, low, *host, site->info->bytes);
            return shape;
        }
    }
    AccessShape *shape = &gang->measured[op->measured];
    return (*host = locate_directly(gang, op, address, shape)) ? shape : NULL;
}

void PER_ISA(gang_access_each_warp)(Gang *gang, const GangOp *op) {
    Site *site = &gang->sites[op->op->site];
    const SiteInfo *info = site->info;
    if (!info->follows && !info->follower) return PER_ISA(gang_run_each_warp)(gang, op);
    // Its own handler takes it that its whole group runs for one warp.
    GangOp alone = *op;
    alone.handler = PER_ISA(access_scalar_slowly);
    PER_ISA(gang_run_each_warp)(gang, &alone);
}
