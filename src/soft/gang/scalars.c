// A gang's loads and stores of one 4- or 8-byte value. Operand 0 is the address, and 1 the value.
#include "soft/gang/shape.h"
#include "soft/run/scattered.h"

// As find_last_shape, and counts the access.
LANES_INLINE uint8_t *locate_last_shape(Gang *gang, const GangOp *op, AccessShape *shape,
                                        bool shared, unsigned bytes) {
    uint64_t low;
    uint8_t *host = find_last_shape(gang, op, shape, shared, bytes, &low);
    if (!host) return NULL;
    shape_hit(gang, shape, low);
    if (shared) return host;
    site_cover(shape->site, low, shape->span);
    prefetch_shape_ahead(gang, shape, low, host, bytes);
    return host;
}

LANES_INLINE void broadcast_to_half(uint8_t *lanes, const uint8_t *memory, unsigned bytes) {
    typedef int64_t Pairs __attribute__((vector_size(sizeof(Words))));
    Words words = bytes == 4 ? (Words){0} + *(const int32_t *)memory
                             : (Words)((Pairs){0} + *(const int64_t *)memory);
    for (unsigned i = 0; i < HALF_WARP * bytes / sizeof words; i++) ((Words *)lanes)[i] = words;
}

// Loads a compact warp's words where they lie, and permutes them. False if it cannot.
LANES_INLINE bool gather_compact_warp(uint8_t *row, const AccessShape *shape, size_t warp,
                                      const uint8_t *host) {
#ifdef __AVX512F__
    if (!(shape->compact_warps >> warp & 1)) return false;
    const int32_t *offsets = shape->offsets + warp * WARP_LANES,
                  origin = compact_origin(offsets, shape->compact_phase, 4);
    __m512i words[4];
    for (unsigned i = 0; i < 4; i++)
        words[i] = _mm512_maskz_loadu_epi32((__mmask16)(shape->elements[warp] >> 16 * i),
                                            host + origin + 64 * i);
    for (unsigned at = 0; at < WARP_LANES; at += HALF_WARP) {
        __m512i keys = (__m512i)((*(const Words *)(offsets + at) - origin) >> 2);
        _mm512_store_si512(row + 4 * at, _mm512_mask_mov_epi32(
                                             _mm512_permutex2var_epi32(words[0], keys, words[1]),
                                             _mm512_test_epi32_mask(keys, _mm512_set1_epi32(32)),
                                             _mm512_permutex2var_epi32(words[2], keys, words[3])));
    }
    return true;
#else
    (void)row, (void)shape, (void)warp, (void)host;
    return false;
#endif
}

// May write any of the row's lanes. A block's shared memory has a margin, and no other core uses
// it.
LANES_INLINE void fill_row(uint8_t *row, const AccessShape *shape, AccessForm form, bool whole,
                           size_t warp, const uint8_t *host, unsigned bytes) {
    if (form == FORM_SCATTERED) {
        if (shape->mask[warp] && !(bytes == 4 && gather_compact_warp(row, shape, warp, host)))
            gather_warp(row, shape->offsets + warp * WARP_LANES, host, bytes);
        return;
    }
    for (unsigned half = 0; half < 2; half++) {
        uint8_t *lanes = row + half * HALF_WARP * bytes;
        const uint8_t *memory = host + shape->starts[warp][half];
        if (form == FORM_BROADCAST)
            broadcast_to_half(lanes, memory, bytes);
        else if (whole)
            lanes_copy(lanes, memory, HALF_WARP * bytes);
        else
            load_half(lanes, memory, bytes, (uint16_t)(shape->mask[warp] >> half * HALF_WARP));
    }
}

LANES_INLINE void fill_rows(LaneRows rows, size_t first, size_t end, const AccessShape *shape,
                            const uint8_t *host, unsigned bytes) {
#define FILL_ROWS(form, whole)                    \
    for (size_t warp = first; warp < end; warp++) \
    fill_row(rows.lanes + warp * rows.stride, shape, form, whole, warp, host, bytes)
    if (shape->form == FORM_BROADCAST || shape->form == FORM_ONE_PLACE)
        FILL_ROWS(FORM_BROADCAST, true);
    else if (shape->form == FORM_SCATTERED)
        FILL_ROWS(FORM_SCATTERED, true);
    else if (shape->whole || shape->space == PTX_SHARED)
        FILL_ROWS(FORM_CONTIGUOUS, true);
    else
        FILL_ROWS(FORM_CONTIGUOUS, false);
#undef FILL_ROWS
}

// For a result whose other lanes are kept.
static void merge_loaded_rows(Gang *gang, GangValue *result, const AccessShape *shape,
                              const uint8_t *host) {
    LANES_ALIGNED uint8_t loaded[GANG_WARPS][8 * WARP_LANES];
    __asm__("" : "=m"(loaded)); // the rows of warps that do not run are merged under an empty mask
    bool wide = value_is_wide(result);
    LaneRows rows = {*loaded, sizeof *loaded};
    if (wide)
        fill_rows(rows, gang->first, gang->end, shape, host, 8);
    else
        fill_rows(rows, gang->first, gang->end, shape, host, 4);
    const Mask *masks = value_open_home(gang, result, true)->masks;
    for (size_t warp = gang->first; warp < gang->end; warp++) {
        uint8_t *row = result->home + warp * gang->frame_bytes;
        if (wide)
            lanes_merge(row, loaded[warp], 8, masks[warp]);
        else
            lanes_merge(row, loaded[warp], 4, masks[warp]);
    }
}

LANES_INLINE void load_scalars(Gang *gang, const GangOp *op, const AccessShape *shape,
                               uint8_t *host, unsigned bytes) {
    GangValue *result = gang_value(gang, op, 1);
    if (result_is_kept(gang, op)) return merge_loaded_rows(gang, result, shape, host);
    if (shape->form == FORM_ONE_PLACE)
        return value_set_pattern(result, &uniform_pattern,
                                 bytes == 4 ? *(uint32_t *)host : *(uint64_t *)host);
    if (shape->in_rows && op->borrows && gang->end == gang->warp_count)
        return value_set_rows(result, host + shape->starts[0][0], (size_t)shape->row_stride);
    LaneRows rows = shape->periodic ? (LaneRows){result->spare, 0}
                                    : (LaneRows){result->home, gang->frame_bytes};
    value_set_rows(result, rows.lanes, rows.stride);
    fill_rows(rows, gang->first, shape->periodic ? gang->first + 1 : gang->end, shape, host, bytes);
}

LANES_INLINE void store_warp_halves(const uint8_t *row, const AccessShape *shape, size_t warp,
                                    uint8_t *host, bool whole, bool shared, unsigned bytes) {
    for (unsigned half = 0; half < 2; half++) {
        const uint8_t *lanes = row + half * HALF_WARP * bytes;
        uint8_t *memory = host + shape->starts[warp][half];
        uint16_t own = (uint16_t)(shape->mask[warp] >> half * HALF_WARP);
        if (whole || (!shared && own == UINT16_MAX))
            lanes_copy(memory, lanes, HALF_WARP * bytes);
        else if (!shared)
            store_half(lanes, memory, bytes, own);
        else
            for (unsigned at = 0; at < HALF_WARP * bytes; at += sizeof(Words))
                lanes_blend((Words *)(memory + at), *(const Words *)(lanes + at), bytes, own,
                            at / bytes);
    }
}

LANES_INLINE void store_scalars(Gang *gang, const GangOp *op, const AccessShape *shape,
                                uint8_t *host, unsigned bytes) {
    const LaneRows rows = *value_rows(gang, gang_value(gang, op, 1));
    const size_t first = gang->first, end = gang->end;
#define EACH_ROW(statement)                                   \
    for (size_t warp = first; warp < end; warp++) {           \
        const uint8_t *row = rows.lanes + warp * rows.stride; \
        statement;                                            \
    }
    if (shape->form != FORM_CONTIGUOUS)
        EACH_ROW(
            scatter_warp(row, shape->offsets + warp * WARP_LANES, host, shape->mask[warp], bytes))
    else if (shape->whole)
        EACH_ROW(store_warp_halves(row, shape, warp, host, true, false, bytes))
    else if (shape->space == PTX_SHARED)
        EACH_ROW(store_warp_halves(row, shape, warp, host, false, true, bytes))
    else
        EACH_ROW(store_warp_halves(row, shape, warp, host, false, false, bytes))
#undef EACH_ROW
}

// A new shape has a function of its own, so that a repeat saves fewer registers.
#define GANG_SCALAR(shared_name, global_name, anew, move, bytes)                               \
    __attribute__((noinline)) static void anew(Gang *gang, const GangOp *op) {                 \
        uint8_t *host;                                                                         \
        const AccessShape *shape = PER_ISA(gang_locate)(gang, op, &host);                      \
        shape ? move(gang, op, shape, host, bytes) : PER_ISA(gang_access_each_warp)(gang, op); \
    }                                                                                          \
    static void shared_name(Gang *gang, const GangOp *op) {                                    \
        AccessShape *shape = gang->recalls[op->number].last;                                   \
        uint8_t *host = locate_last_shape(gang, op, shape, true, bytes);                       \
        LIKELY(host) ? move(gang, op, shape, host, bytes) : anew(gang, op);                    \
    }                                                                                          \
    static void global_name(Gang *gang, const GangOp *op) {                                    \
        AccessShape *shape = gang->recalls[op->number].last;                                   \
        uint8_t *host = locate_last_shape(gang, op, shape, false, bytes);                      \
        LIKELY(host) ? move(gang, op, shape, host, bytes) : anew(gang, op);                    \
    }
GANG_SCALAR(gang_load_shared32, gang_load_global32, gang_load32_anew, load_scalars, 4)
GANG_SCALAR(gang_load_shared64, gang_load_global64, gang_load64_anew, load_scalars, 8)
GANG_SCALAR(gang_store_shared32, gang_store_global32, gang_store32_anew, store_scalars, 4)
GANG_SCALAR(gang_store_shared64, gang_store_global64, gang_store64_anew, store_scalars, 8)

GangHandler *PER_ISA(gang_scalar_handler)(const SiteInfo *site) {
    static GangHandler *const handlers[2][2][2] = {
        {{gang_load_global32, gang_load_global64}, {gang_load_shared32, gang_load_shared64}},
        {{gang_store_global32, gang_store_global64}, {gang_store_shared32, gang_store_shared64}}};
    return handlers[site->kind][site->space == PTX_SHARED][site->bytes == 8];
}
