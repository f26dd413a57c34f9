// Cutting a function's steps into basic blocks.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

const DecodedStep *block_ending(const FunctionBuilder *function, const BasicBlock *block) {
    if (block->first == block->last) return NULL;
    const DecodedStep *step = &function->steps[block->last - 1];
    return step->end == END_NEXT && !step->target ? NULL : step;
}

size_t block_successor_count(const BasicBlock *block) { return 2 + arrlenu(block->table); }

int32_t *block_successor(BasicBlock *block, size_t index) {
    return index == 0 ? &block->target : index == 1 ? &block->next : &block->table[index - 2];
}

void link_predecessors(FunctionBuilder *function) {
    arreach(block, function->blocks) arrfree(block->predecessors);
    arreach(block, function->blocks) {
        for (size_t i = 0; i < block_successor_count(block); i++) {
            int32_t successor = *block_successor(block, i);
            if (successor != NONE)
                arrput(function->blocks[successor].predecessors,
                       (int32_t)(block - function->blocks));
        }
    }
}

// A guard on a step that ends a run becomes a branch around it, unless that step is a branch.
static bool needs_detour(const DecodedStep *step) {
    return step->guard && step->end != END_NEXT && step->end != END_BRANCH;
}

static DecodedStep detour_around(const DecodedStep *guarded) {
    DecodedStep branch = {
        .opcode = "bra",
        .end = END_BRANCH,
        .origin = {.instruction = guarded->origin.instruction, .place = guarded->origin.place}};
    branch.op.operands[branch.origin.operand_count++] = guarded->guard_operand;
    branch.op.detail = !guarded->guard->negated;
    return branch;
}

static void add_detours(FunctionBuilder *function) {
    DecodedStep *steps = NULL;
    size_t instruction = 0;
    for (size_t i = 0; i < arrlenu(function->steps); i++) {
        DecodedStep step = function->steps[i];
        if (instruction < arrlenu(function->first_steps) && function->first_steps[instruction] == i)
            function->first_steps[instruction++] = (uint32_t)arrlenu(steps);
        if (needs_detour(&step)) {
            arrput(steps, detour_around(&step));
            step.guard = NULL;
        }
        arrput(steps, step);
    }
    arrfree(function->steps);
    function->steps = steps;
}

static uint32_t label_count(const DecodedStep *step) {
    return !step->target ? 0 : step->target->kind == PTX_LIST ? step->target->count : 1;
}

static uint32_t labelled_step(const FunctionBuilder *function, const DecodedStep *step,
                              uint32_t label) {
    return function->first_steps[operand_item(step->target, label)->index];
}

// `block_at` has, for each step that starts a block, the block.
static void link_block(FunctionBuilder *function, BasicBlock *block, const int32_t *block_at) {
    const DecodedStep *end = block_ending(function, block);
    int32_t index = (int32_t)(block - function->blocks);
    RunEnd kind = end ? end->end : END_NEXT;
    if (kind != END_RETURN && kind != END_EXIT && kind != END_TABLE) block->next = index + 1;
    if (kind == END_TABLE) {
        for (uint32_t i = 0; i < label_count(end); i++)
            arrput(block->table, block_at[labelled_step(function, end, i)]);
    } else if (kind == END_BRANCH && !end->target) {
        block->target = index + 2;
        block->branch_is_free = true;
        block[1].predicated_by = index;
    } else if (end && end->target) {
        *(kind == END_BRANCH ? &block->target : &block->next) =
            block_at[labelled_step(function, end, 0)];
    }
}

// The last step is a return with no guard, so every block has somewhere to go.
void find_blocks(FunctionBuilder *function) {
    add_detours(function);
    size_t count = arrlenu(function->steps);
    int32_t *block_at = xcalloc(count + 1, sizeof *block_at);
    block_at[0] = true;
    for (size_t i = 0; i < count; i++) {
        const DecodedStep *step = &function->steps[i];
        if (step->end != END_NEXT || step->target) block_at[i + 1] = true;
        for (uint32_t label = 0; label < label_count(step); label++)
            block_at[labelled_step(function, step, label)] = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (block_at[i]) {
            block_at[i] = (int32_t)arrlen(function->blocks);
            BasicBlock block = {.first = i, .next = NONE, .target = NONE, .predicated_by = NONE};
            arrput(function->blocks, block);
        }
        arrlast(function->blocks).last = i + 1;
    }
    arreach(block, function->blocks) link_block(function, block, block_at);
    free(block_at);
}
