// A sum of products of loaded floats as one op, with the sum in the host's registers throughout.
//
// Its parts are, for each term, two loads and a fused multiply-add. Nothing else reads their
// results but the last.
#include <math.h>

#include "soft/code/words.h"
#include "soft/gang/shape.h"

typedef struct {
    const AccessShape *shape; // the first term's; the others' lanes lie alike
    const uint8_t *hosts[MOST_PRODUCT_TERMS];
    AccessShape *shapes[MOST_PRODUCT_TERMS];
    uint64_t lows[MOST_PRODUCT_TERMS];
} ProductFactors;

// One vector of half a warp.
LANES_INLINE Floats load_factor(const uint8_t *half, unsigned part, bool broadcast) {
    return broadcast ? (Floats)((Words){0} + *(const int32_t *)half) : ((const Floats *)half)[part];
}

LANES_INLINE void add_products(const SweepSpan *span, LaneRows to, LaneRows from,
                               const ProductFactors *a, const ProductFactors *b, size_t terms,
                               bool a_broadcast, bool b_broadcast) {
    enum { PARTS = WARP_LANES / VECTOR_WORDS };
    for (size_t warp = span->first; warp < span->end; warp++) {
        const ptrdiff_t a_starts[] = {a->shape->starts[warp][0], a->shape->starts[warp][1]};
        const ptrdiff_t b_starts[] = {b->shape->starts[warp][0], b->shape->starts[warp][1]};
        Floats sums[PARTS];
        for (unsigned i = 0; i < PARTS; i++)
            sums[i] = ((const Floats *)(from.lanes + warp * from.stride))[i];
        for (size_t term = 0; term < terms; term++) {
            for (unsigned i = 0; i < PARTS; i++) {
                unsigned half = i / (PARTS / 2), part = i % (PARTS / 2);
                sums[i] = floats_fuse(
                    load_factor(a->hosts[term] + a_starts[half], part, a_broadcast),
                    load_factor(b->hosts[term] + b_starts[half], part, b_broadcast), sums[i]);
            }
        }
        // A NaN stays one, so the last step can put it right for all.
        LANES_ALIGNED uint32_t results[WARP_LANES];
        for (unsigned i = 0; i < PARTS; i++) {
            Words is_number = sums[i] <= INFINITY;
            ((Words *)results)[i] = ((Words)sums[i] & is_number) | (INT32_MAX & ~is_number);
        }
        lanes_write(to.lanes + warp * to.stride, results, sizeof *results,
                    span->masks ? span->masks[warp] : ALL_LANES);
    }
}

// Whether all lanes of each half can be read from its start.
LANES_INLINE bool suits_products(const AccessShape *shape) {
    return shape->form == FORM_CONTIGUOUS ? shape->whole || shape->space == PTX_SHARED
                                          : shape->form != FORM_SCATTERED;
}

// Finds one factor of each term, from `load` on, if every access repeats its last shape.
LANES_INLINE bool find_factors(Gang *gang, const GangOp *load, size_t terms,
                               ProductFactors *factors, bool shared) {
    const AccessShape *first = factors->shape;
    for (size_t term = 0; term < terms; term++, load += PRODUCT_TERM_OPS) {
        const AccessShape *shape = factors->shapes[term] = gang->recalls[load->number].last;
        factors->hosts[term] =
            find_last_shape(gang, load, shape, shared, sizeof(float), &factors->lows[term]);
        if (!factors->hosts[term] || shape->pattern != first->pattern ||
            shape->space != first->space)
            return false;
    }
    return true;
}

LANES_INLINE void count_factors(const Gang *gang, const ProductFactors factors[2], size_t terms) {
    for (const ProductFactors *own = factors; own < factors + 2; own++) {
        for (size_t term = 0; term < terms; term++)
            count_shape_hit(own->shapes[term], own->lows[term]);
        for (size_t term = 0; own->shape->space != PTX_SHARED && term < terms; term++)
            site_cover(own->shapes[term]->site, own->lows[term], own->shape->span);
    }
    const bool watched[] = {factors[0].shape->site->watched, factors[1].shape->site->watched};
    if (!watched[0] && !watched[1]) return;
    const WatchedAccess *accesses[2 * MOST_PRODUCT_TERMS];
    size_t count = 0;
    for (size_t term = 0; term < terms; term++)
        for (size_t i = 0; i < 2; i++)
            if (watched[i])
                accesses[count++] =
                    shape_as_watched(gang, factors[i].shapes[term], factors[i].lows[term]);
    watchers_tell(gang->worker, gang->block, accesses, count);
}

void PER_ISA(gang_run_products)(Gang *gang, const GangOp *op) {
    const GangOp *parts = op->parts, *last = parts + op->part_count - 1;
    const size_t terms = op->part_count / PRODUCT_TERM_OPS;
    ProductFactors factors[2];

    for (unsigned i = 0; i < 2; i++) {
        const AccessShape *shape = factors[i].shape = gang->recalls[parts[i].number].last;
        if (shape && suits_products(shape) &&
            (shape->space == PTX_SHARED ? find_factors(gang, parts + i, terms, &factors[i], true)
                                        : find_factors(gang, parts + i, terms, &factors[i], false)))
            continue;
        for (const GangOp *part = parts; part <= last; part++) part->run(gang, part);
        return;
    }
    count_factors(gang, factors, terms);
    GangValue *result = gang_value(gang, last, 0);
    LaneRows from = *value_rows(gang, gang_value(gang, parts + 2, 3));
    SweepSpan span = *value_open_home(gang, result, result_is_kept(gang, last));
    bool swapped = factors[0].shape->form == FORM_CONTIGUOUS;
    const ProductFactors *a = &factors[swapped], *b = &factors[!swapped];
    if (b->shape->form != FORM_CONTIGUOUS)
        add_products(&span, result->rows, from, a, b, terms, true, true);
    else if (a->shape->form != FORM_CONTIGUOUS)
        add_products(&span, result->rows, from, a, b, terms, true, false);
    else
        add_products(&span, result->rows, from, a, b, terms, false, false);
}
