// Imitating the branches that ptxas removes. This changes counts, never results.
//
// ptxas turns a branch to the kernel's end into a guarded exit, and a branch around a few cheap
// instructions into guards on them. Neither is a branch to the hardware's counters, and the guarded
// instructions are issued for the whole warp.

#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MOST_PREDICATED = 8, TOO_LONG = 100 };

// Roughly how many machine instructions a step becomes.
static unsigned machine_size(const DecodedStep *step) {
    if (step->end != END_NEXT || step_has_slow_path(step) || step_is(step, "atom red"))
        return TOO_LONG;
    if (step_is(step, "div rem") && !step_has_modifier(step, "approx")) return TOO_LONG;
    if (!step->instruction || !step->op.run || step->copies) return 0;
    // These mostly fold into an address.
    return !(step_is(step, "shl cvta") || step_adds_immediate(step) ||
             (step_is(step, "mul") && step_has_modifier(step, "lo wide")));
}

// Whether the block is short, has one way in, and goes straight on.
static bool can_predicate(const FunctionBuilder *function, const BasicBlock *block) {
    unsigned size = 0;
    for (uint32_t i = block->first; i < block->last && size <= MOST_PREDICATED; i++)
        size += machine_size(&function->steps[i]);
    return size <= MOST_PREDICATED && arrlen(block->predecessors) == 1 && block->next != NONE;
}

static bool only_exits(const FunctionBuilder *function, int32_t index) {
    if (index == NONE) return false;
    const BasicBlock *block = &function->blocks[index];
    return block->last - block->first == 1 && function->steps[block->first].end == END_EXIT;
}

static void predicate_block(BasicBlock *block, int32_t by) {
    block->predicated_by = by;
    block->branch_is_free = true;
}

static void remove_branch(FunctionBuilder *function, int32_t index) {
    BasicBlock *block = &function->blocks[index];
    BasicBlock *taken = &function->blocks[block->target], *other = &function->blocks[block->next];
    bool taken_fits = can_predicate(function, taken), other_fits = can_predicate(function, other);
    bool diamond = taken_fits && other_fits && taken->next == other->next;
    if (diamond || (other_fits && other->next == block->target)) {
        predicate_block(other, index);
        block->branch_is_free = true;
    }
    if (diamond || (taken_fits && taken->next == block->next)) {
        predicate_block(taken, index);
        block->branch_is_free = true;
    }
}

void imitate_predication(FunctionBuilder *function) {
    arreach(block, function->blocks) {
        int32_t index = (int32_t)(block - function->blocks);
        const DecodedStep *end = block_ending(function, block);
        if (!end || !end->target || end->end == END_TABLE) continue;
        if (end->end == END_NEXT)
            block->branch_is_free |= block->next == index + 1 || only_exits(function, block->next);
        else if (only_exits(function, block->target) ||
                 (block->target > index && only_exits(function, block->next)))
            block->branch_is_free = true;
        else
            remove_branch(function, index);
    }
}
