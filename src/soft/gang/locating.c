// Finding the memory of a gang's access: by a shape that is kept, or from the lanes as they are.
#include "soft/code/words.h"
#include "soft/gang/shape.h"

// Lane L of warp W is at `base` + `scale` * (its word ^ `flip`, signed).
typedef struct {
    LaneRows words;
    int32_t flip, scale;
    uint64_t base;
} AddressWords;

static PtxSpace space_of_address(const SiteInfo *info, uint64_t address) {
    return info->space ? info->space : generic_space(address);
}

// The host address of `*low`, which in shared memory becomes an offset, or NULL.
LANES_INLINE uint8_t *find_shape_bytes(Gang *gang, const AccessShape *shape, uint64_t *low) {
    Site *site = shape->site;
    if (*low & (site->info->bytes - 1U) || space_of_address(site->info, *low) != shape->space)
        return NULL;
    if (shape->space == PTX_SHARED) {
        *low = (uint32_t)*low;
        return *low + shape->span <= gang->block->shared_bytes ? gang->block->shared + *low : NULL;
    }
    if (shape->space != PTX_GLOBAL && shape->space != PTX_CONST) return NULL;
    return site_find_global(gang->worker, site, shape->space,
                            &(GlobalAccess){*low, *low, shape->span, shape->offsets,
                                            (const Mask *)&shape->mask, gang->end});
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
    *found = (AddressWords){{(uint8_t *)words, WARP_LANES * sizeof *words}, 0, 1, first};
    return true;
}

LANES_INLINE bool find_address_words(Gang *gang, GangValue *address, int32_t *scratch,
                                     AddressWords *found) {
    if (address->pattern) {
        *found = (AddressWords){
            {(uint8_t *)address->pattern->lanes, 4 * WARP_LANES}, 0, 1, address->base};
    } else if (!value_is_wide(address)) {
        *found = (AddressWords){address->rows, 0, 1, 0};
    } else if (value_is_indexed(address) && address->scale > 0) {
        int32_t flip = address->words_signed ? 0 : INT32_MIN;
        *found = (AddressWords){{address->home, gang->frame_bytes},
                                flip,
                                address->scale,
                                address->base - (uint64_t)((int64_t)flip * address->scale)};
    } else {
        return narrow_addresses(gang, *value_rows(gang, address), scratch, found);
    }
    return true;
}

// Fills in the offsets and the span, and gives the lowest address. False as for shape_for.
LANES_INLINE bool measure_address_words(Gang *gang, const AddressWords *address, AccessShape *shape,
                                        uint64_t *low) {
    enum { PARTS = WARP_LANES / VECTOR_WORDS };
    const LaneRows rows = address->words;
    const size_t first = gang->first, end = gang->end;
    const int32_t flip = address->flip, scale = address->scale;
    Words lows = (Words){0} + INT32_MAX, highs = (Words){0} + INT32_MIN, bits = {0};
    for (size_t warp = first; warp < end; warp++) {
        const Words *words = (const Words *)(rows.lanes + warp * rows.stride);
        for (unsigned i = 0; i < PARTS; i++) {
            lows = words_choose(lows, words_least(lows, words[i] ^ flip), gang->mask[warp],
                                i * VECTOR_WORDS);
            highs = words_choose(highs, words_greatest(highs, words[i] ^ flip), gang->mask[warp],
                                 i * VECTOR_WORDS);
        }
    }
    int32_t least = words_least_of(lows), greatest = ~words_least_of(~highs);
    int64_t last = ((int64_t)greatest - least) * scale;
    if (last >= WIDEST_OFFSET) return false;
    for (size_t warp = first; warp < end; warp++) {
        const Words *words = (const Words *)(rows.lanes + warp * rows.stride);
        Words *offsets = (Words *)(shape->offsets + warp * WARP_LANES);
        for (unsigned i = 0; i < PARTS; i++)
            bits |= offsets[i] = words_choose((Words){0}, ((words[i] ^ flip) - least) * scale,
                                              gang->mask[warp], i * VECTOR_WORDS);
    }
    int32_t bytes = shape->site->info->bytes;
    shape->span = (uint32_t)(last + bytes);
    *low = address->base + (uint64_t)((int64_t)least * scale) + (uint64_t)shape->site->offset;
    shape->low = least;
    return words_are_zero(bits & (bytes - 1));
}

// For addresses or masks that do not repeat.
static uint8_t *locate_directly(Gang *gang, const GangOp *op, GangValue *address,
                                AccessShape *shape) {
    Site *site = shape->site = &gang->sites[op->op->site];
    AddressWords words;
    uint64_t low;
    if (!find_address_words(gang, address, shape->offsets, &words) ||
        !measure_address_words(gang, &words, shape, &low))
        return NULL;
    const LanePattern *pattern = shape->pattern = address->pattern;
    shape->mask = gang->mask;
    shape->space = (uint8_t)space_of_address(site->info, low);
    shape->whole = shape->periodic = shape->in_rows = false;
    shape->form =
        pattern && pattern->lane_stride == site->info->bytes ? FORM_CONTIGUOUS : FORM_SCATTERED;
    for (unsigned warp = gang->first; shape->form == FORM_CONTIGUOUS && warp < gang->end; warp++)
        for (unsigned half = 0; half < 2; half++)
            shape->starts[warp][half] =
                (uint16_t)(gang->mask[warp] >> half * HALF_WARP)
                    ? pattern->lanes[warp * WARP_LANES + half * HALF_WARP] - shape->low
                    : 0;
    uint8_t *host = find_shape_bytes(gang, shape, &low);
    if (!host) return NULL;
    if (gang->block->launch->counting)
        PER_ISA(gang_count_access)(gang, shape, (uint32_t)low % SECTOR_BYTES);
    if (gang->watched) {
        shape_prepare_watched(shape, gang, op);
        tell_of_shape(gang, shape, low);
    }
    return host;
}

const AccessShape *PER_ISA(gang_locate)(Gang *gang, const GangOp *op, AccessShape *scratch,
                                        uint8_t **host) {
    const Site *site = &gang->sites[op->op->site];
    GangValue *address = gang_value(gang, op, site->info->operand);
    if (address->pattern) {
        uint64_t low = address->base + (uint64_t)site->offset;
        PtxSpace space = space_of_address(site->info, low);
        AccessShape *shape = gang->recalls[op->number].last;
        if (!shape || shape->pattern != address->pattern || shape->space != space ||
            !gang_mask_is_empty(shape->mask ^ gang->mask))
            shape = shape_for(gang, op, address->pattern, space);
        if (shape) low += (uint64_t)(int64_t)shape->low;
        if (shape && (*host = find_shape_bytes(gang, shape, &low))) {
            shape_hit(gang, shape, low);
            return shape;
        }
    }
    return (*host = locate_directly(gang, op, address, scratch)) ? scratch : NULL;
}
