// Which registers lanes still need where they wait, and what is wanted of each result.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MOST_PASSES = 32, SLOT_BYTES = 4 * WARP_LANES };

// Sets of registers but predicates, as `words` words with a bit for each value.
typedef struct {
    FunctionBuilder *function;
    size_t words;
    uint16_t *value_at;  // by place in the frame, in SLOT_BYTES
    uint64_t *at_starts; // by block
    uint64_t *live;
} GangLiveness;

// GANG_ZERO for a constant or a predicate.
static unsigned register_of(const GangLiveness *all, const DecodedStep *step, unsigned index) {
    Operand operand = step->op.operands[index];
    if (operand_is_constant(operand) || step->origin.kinds[index] == VALUE_PREDICATE)
        return GANG_ZERO;
    return all->value_at[operand / SLOT_BYTES];
}

static void start_from_block_end(const GangLiveness *all, BasicBlock *block) {
    memset(all->live, 0, all->words * sizeof *all->live);
    for (size_t i = 0; i < block_successor_count(block); i++) {
        int32_t successor = *block_successor(block, i);
        for (size_t word = 0; successor != NONE && word < all->words; word++)
            all->live[word] |= all->at_starts[(size_t)successor * all->words + word];
    }
}

static void step_back_over(const GangLiveness *all, const DecodedStep *step) {
    EACH_LANE(index, step->guard ? 0 : step->origin.written) {
        unsigned value = register_of(all, step, index);
        all->live[value / 64] &= ~register_set_of(value);
    }
    for (unsigned i = 0; i < step->origin.operand_count; i++) {
        unsigned value = register_of(all, step, i);
        if (value && !(step->origin.written >> i & 1))
            all->live[value / 64] |= register_set_of(value);
    }
}

// Returns whether anything changed.
static bool spread_liveness(const GangLiveness *all) {
    bool changed = false;
    for (size_t i = arrlenu(all->function->blocks); i--;) {
        BasicBlock *block = &all->function->blocks[i];
        start_from_block_end(all, block);
        for (uint32_t step = block->last; step-- > block->first;)
            step_back_over(all, &all->function->steps[step]);
        uint64_t *start = all->at_starts + i * all->words;
        changed |= memcmp(start, all->live, all->words * sizeof *start) != 0;
        memcpy(start, all->live, all->words * sizeof *start);
    }
    return changed;
}

// What lies ahead of a step in its block, for one register.
typedef struct {
    const BasicBlock *block;   // for which the rest holds
    uint32_t reads, last_read; // the last of itself, or of a result that borrows from it
    uint32_t next_write;
    bool outlives;
    bool more_than_sign; // is read of it
} RegisterFuture;

typedef struct {
    const GangLiveness *liveness;
    const BasicBlock *block;
    RegisterFuture *futures; // by value
    uint32_t next_global_store, next_shared_store;
} UseFinder;

static RegisterFuture *future_of(const UseFinder *finder, const DecodedStep *step, unsigned index) {
    unsigned value = register_of(finder->liveness, step, index);
    RegisterFuture *future = &finder->futures[value];
    if (future->block != finder->block)
        *future = (RegisterFuture){.block = finder->block,
                                   .next_write = UINT32_MAX,
                                   .outlives =
                                       finder->liveness->live[value / 64] & register_set_of(value)};
    return future;
}

// Whether the step looks at nothing but the sign of one of its sources.
static bool reads_only_sign(const GangLiveness *all, const DecodedStep *step, unsigned index) {
    const GangOp *op = step->ganged;
    if (op && op->algebra == ALGEBRA_OR && !step->guard) return op->only_sign_is_read;
    if (!op || op->algebra != ALGEBRA_LESS_SIGNED || step->origin.kinds[1] != VALUE_NARROW)
        return false;
    uint32_t bits; // x < 0, or -1 < x
    Operand other = step->op.operands[3 - index];
    return operand_is_constant(other) && constant_bits(all->function->kernel, other, &bits) &&
           bits == (index == 1 ? 0 : UINT32_MAX);
}

static bool step_may_borrow(const UseFinder *finder, const DecodedStep *step, const SiteInfo *site,
                            const RegisterFuture *result) {
    if (result->outlives) return false;
    // Another core may change global memory, so a value that is left there is read only once.
    if (site)
        return (site->space == PTX_GLOBAL || result->last_read < finder->next_shared_store) &&
               (site->space == PTX_SHARED ||
                (result->last_read < finder->next_global_store && result->reads <= 1));
    for (unsigned i = 1; i < step->origin.operand_count; i++)
        if (step->origin.kinds[i] == VALUE_NARROW && register_of(finder->liveness, step, i) &&
            future_of(finder, step, i)->next_write < result->last_read)
            return false;
    return step->origin.kinds[0] == VALUE_WIDE && step->ganged->algebra;
}

static void find_uses_of_step(UseFinder *finder, const DecodedStep *step, uint32_t at) {
    const SiteInfo *sites = finder->liveness->function->kernel->code->sites;
    const SiteInfo *site = step->site_count ? &sites[step->op.site] : NULL;
    uint32_t needed_until = at;
    if (step->ganged && step->origin.written) {
        const RegisterFuture *result =
            future_of(finder, step, (unsigned)__builtin_ctz(step->origin.written));
        step->ganged->borrows = step_may_borrow(finder, step, site, result);
        step->ganged->read_once = !result->outlives && result->reads == 1;
        step->ganged->only_sign_is_read = !result->outlives && !result->more_than_sign;
        if (step->ganged->borrows && !site && result->last_read > at)
            needed_until = result->last_read;
    }
    for (unsigned i = 0; i < step->site_count; i++) {
        if (site[i].kind == ACCESS_LOAD) continue;
        if (site[i].space != PTX_SHARED) finder->next_global_store = at;
        if (site[i].space != PTX_GLOBAL) finder->next_shared_store = at;
    }
    EACH_LANE(index, step->origin.written) {
        RegisterFuture *future = future_of(finder, step, index);
        if (!step->guard) *future = (RegisterFuture){.block = finder->block};
        future->next_write = at;
    }
    for (unsigned i = 0; i < step->origin.operand_count; i++) {
        if (step->origin.written >> i & 1 && !step->guard) continue;
        RegisterFuture *future = future_of(finder, step, i);
        future->reads++;
        if (needed_until > future->last_read) future->last_read = needed_until;
        future->more_than_sign |= !reads_only_sign(finder->liveness, step, i);
    }
}

static void find_uses_in_block(const GangLiveness *all, RegisterFuture *futures,
                               BasicBlock *block) {
    UseFinder finder = {all, block, futures, UINT32_MAX, UINT32_MAX};
    start_from_block_end(all, block);
    for (uint32_t at = block->last; at-- > block->first;)
        find_uses_of_step(&finder, &all->function->steps[at], at);
}

void find_gang_liveness(FunctionBuilder *function, Run *runs) {
    const GangCode *gang = &function->kernel->code->gang;
    size_t words = gang->first_predicate / 64 + 1, blocks = arrlenu(function->blocks);
    GangLiveness all = {function, words,
                        xcalloc(function->function.register_bytes / SLOT_BYTES, sizeof(uint16_t)),
                        xcalloc((blocks + 1) * words, sizeof(uint64_t)), NULL};
    all.live = all.at_starts + blocks * words;
    for (uint32_t value = GANG_FIRST_REGISTER; value < gang->first_predicate; value++)
        all.value_at[gang->slots[value].operand / SLOT_BYTES] = (uint16_t)value;
    for (unsigned passes = 1; spread_liveness(&all); passes++) {
        if (passes < MOST_PASSES) continue;
        memset(all.at_starts, 0xff, blocks * words * sizeof(uint64_t));
        break;
    }
    RegisterFuture *futures = xcalloc(gang->first_predicate, sizeof *futures);
    for (size_t i = 0; i < blocks; i++) {
        for (size_t word = 0; word < words; word++)
            runs[i].gang.live |= all.at_starts[i * words + word];
        find_uses_in_block(&all, futures, &function->blocks[i]);
    }
    free(futures);
    free(all.value_at);
    free(all.at_starts);
}
