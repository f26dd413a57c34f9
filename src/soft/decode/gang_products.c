// Fusing a gang's sums of products, as in an unrolled loop over a tile: see gang/products.c.
#include "base/arena.h"
#include "soft/code/isa.h"
#include "soft/decode/builder.h"

static bool loads_a_factor(const Code *code, const GangOp *op) {
    if (op->guarded || !op->read_once || !op->loads_word) return false;
    PtxSpace space = code->sites[op->op->site].space;
    return space == PTX_SHARED || space == PTX_GLOBAL || space == PTX_CONST;
}

// Two loads, and a fused multiply-add of what they load.
static bool is_product_term(const Code *code, const GangOp *ops) {
    const GangOp *sum = ops + 2;
    if (sum->algebra != ALGEBRA_FUSE_FLOATS || sum->guarded || !loads_a_factor(code, ops) ||
        !loads_a_factor(code, ops + 1))
        return false;
    uint16_t a = ops[0].values[1], b = ops[1].values[1];
    return a != b && ((sum->values[1] == a && sum->values[2] == b) ||
                      (sum->values[1] == b && sum->values[2] == a));
}

// How many terms from `first` on each add to the sum of the one before.
static size_t count_product_terms(const Code *code, const GangOp *first, const GangOp *end) {
    size_t terms = 0;
    for (const GangOp *term = first; terms < MOST_PRODUCT_TERMS && end - term >= PRODUCT_TERM_OPS &&
                                     is_product_term(code, term);
         term += PRODUCT_TERM_OPS, terms++)
        if (terms && (!term[-1].read_once || term[2].values[3] != term[-1].values[0])) break;
    return terms;
}

void fuse_gang_products(Code *code, Run *run) {
    GangOp *to = (GangOp *)run->gang.first;
    const GangOp *from = to, *end = run->gang.end;
    while (from < end) {
        size_t terms = count_product_terms(code, from, end),
               count = terms > 1 ? terms * PRODUCT_TERM_OPS : 1;
        *to++ = count == 1 ? *from
                           : (GangOp){.run = code->isa->gang_products,
                                      .parts = arena_copy(&code->arena, from, count * sizeof *from),
                                      .part_count = (uint8_t)count};
        from += count;
    }
    if (run->end == END_COLLECTIVE && !run->gang.in_turn) *to = *end;
    run->gang.end = to;
}
