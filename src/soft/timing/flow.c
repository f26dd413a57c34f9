// The control flow of machine code: its basic blocks in order, their dominators and their loops.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/timing/machine_code.h"

static bool ends_machine_block(const SassInstruction *sass) {
    return sass->kind == SASS_BRANCH || sass->kind == SASS_JUMP_TABLE || sass->kind == SASS_END;
}

// In the order of the code, with `next` and `target`.
static MachineBlock *cut_into_blocks(const MachineInstruction *all) {
    size_t count = arrlenu(all);
    int32_t *block_at = xcalloc(count + 1, sizeof *block_at);
    for (size_t i = 0; i < count; i++) {
        const SassInstruction *sass = &all[i].sass;
        block_at[i] |= sass->begins;
        block_at[i + 1] |= ends_machine_block(sass);
        if (sass->kind == SASS_BRANCH && sass->target >= 0) block_at[sass->target] = true;
    }
    MachineBlock *blocks = NULL;
    bool in_helper = false;
    for (uint32_t i = 0; i < count; i++) {
        if (all[i].sass.begins) in_helper = all[i].sass.begins == SASS_BEGINS_HELPER;
        if (block_at[i] || !i) arrput(blocks, ((MachineBlock){.first = i, .in_helper = in_helper}));
        block_at[i] = (int32_t)arrlen(blocks) - 1;
        arrlast(blocks).end = i + 1;
    }
    arreach(block, blocks) {
        const SassInstruction *last = &all[block->end - 1].sass;
        bool goes_on = (!ends_machine_block(last) || last->predicated) && block->end < count &&
                       !all[block->end].sass.begins;
        block->next = goes_on ? block_at[block->end] : NOWHERE;
        block->target =
            last->kind == SASS_BRANCH && last->target >= 0 ? block_at[last->target] : NOWHERE;
        block->dominator = block->loop = block->outer_loop = block->round_source = NOWHERE;
    }
    free(block_at);
    return blocks;
}

// The code does not say where a jump table leads. Its cases are the blocks that nothing else leads
// to, and each is taken to belong to the nearest table before it.
static int32_t **find_successors(const MachineBlock *blocks, const MachineInstruction *all) {
    size_t count = arrlenu(blocks);
    int32_t **successors = xcalloc(count, sizeof *successors);
    bool *reached = xcalloc(count, sizeof *reached);
    for (size_t i = 0; i < count; i++) {
        const int32_t both[] = {blocks[i].target, blocks[i].next};
        for (size_t k = 0; k < COUNT_OF(both); k++) {
            if (both[k] == NOWHERE) continue;
            arrput(successors[i], both[k]);
            reached[both[k]] = true;
        }
    }
    int32_t table = NOWHERE;
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const SassInstruction *last = &all[blocks[i].end - 1].sass;
        if (all[blocks[i].first].sass.begins) table = NOWHERE;
        bool is_padding = blocks[i].next == NOWHERE && !ends_machine_block(last);
        if (!reached[i] && table != NOWHERE && !is_padding) arrput(successors[table], i);
        if (last->kind == SASS_JUMP_TABLE) table = i;
    }
    free(reached);
    return successors;
}

// Appends the blocks that `entry` leads to, each after all that it leads to in turn.
static void visit_depth_first(int32_t entry, int32_t **successors, uint32_t *visits,
                              int32_t **order) {
    int32_t *stack = NULL;
    arrput(stack, entry);
    visits[entry] = 1;
    while (arrlen(stack)) {
        int32_t block = arrlast(stack);
        if (visits[block] > arrlenu(successors[block])) {
            arrput(*order, arrpop(stack));
            continue;
        }
        int32_t successor = successors[block][visits[block]++ - 1];
        if (visits[successor]) continue;
        visits[successor] = 1;
        arrput(stack, successor);
    }
    arrfree(stack);
}

// Leaves out the blocks that cannot be reached. Helpers come last, after all that call them.
static void put_blocks_in_order(MachineCode *machine, const MachineBlock *blocks) {
    int32_t count = (int32_t)arrlen(blocks), *order = NULL;
    int32_t **successors = find_successors(blocks, machine->instructions);
    uint32_t *visits = xcalloc((size_t)count, sizeof *visits);
    int32_t *places = xcalloc((size_t)count, sizeof *places);
    for (int begins = SASS_BEGINS_HELPER; begins >= SASS_BEGINS_FUNCTION; begins--)
        for (int32_t i = count; i-- > 0;)
            if (machine->instructions[blocks[i].first].sass.begins == begins && !visits[i])
                visit_depth_first(i, successors, visits, &order);
    for (ptrdiff_t i = arrlen(order); i-- > 0;) {
        places[order[i]] = (int32_t)arrlen(machine->blocks);
        arrput(machine->blocks, blocks[order[i]]);
    }
    arreach(old, order) {
        MachineBlock *block = &machine->blocks[places[*old]];
        if (block->next != NOWHERE) block->next = places[block->next];
        if (block->target != NOWHERE) block->target = places[block->target];
        arreach(to, successors[*old])
            arrput(machine->blocks[places[*to]].predecessors, places[*old]);
    }
    for (int32_t i = 0; i < count; i++) arrfree(successors[i]);
    free(successors);
    free(visits);
    free(places);
    arrfree(order);
}

// Edges that go back change no dominator, so one pass will do.
static void find_dominators(MachineBlock *blocks) {
    arreach(block, blocks) {
        bool first = true;
        arreach(from, block->predecessors) {
            if (*from >= block - blocks) continue;
            int32_t a = first ? *from : block->dominator, b = *from;
            while (a != b) {
                if (a > b)
                    a = blocks[a].dominator;
                else
                    b = blocks[b].dominator;
            }
            block->dominator = a;
            first = false;
        }
    }
}

// The same from the end: where all ways from a block meet again, within one round of its loop.
static void find_followers(MachineCode *machine) {
    MachineBlock *blocks = machine->blocks;
    int32_t count = (int32_t)arrlen(blocks), *meets = xcalloc((size_t)count + 1, sizeof *meets);
    for (int32_t i = count; i-- > 0;) {
        int32_t a = blocks[i].next, b = blocks[i].target;
        if (a == NOWHERE) a = b;
        if (!ends_machine_block(&last_of_block(machine, &blocks[i])->sass)) b = a;
        if (a <= i || b <= i) a = b = count;
        while (a != b) {
            if (a < b)
                a = meets[a];
            else
                b = meets[b];
        }
        meets[i] = a;
    }
    for (int32_t i = 0; i < count; i++)
        blocks[i].follows = blocks[i].dominator != NOWHERE && meets[blocks[i].dominator] == i;
    free(meets);
}

// Walks back from the edges that return to the header. Inner loops have been found already.
static void find_loop_of(MachineBlock *blocks, int32_t header) {
    int32_t *pending = NULL;
    arreach(from, blocks[header].predecessors) {
        if (*from >= header) arrput(pending, *from);
    }
    if (pending) blocks[header].loop = header;
    while (arrlen(pending)) {
        int32_t block = arrpop(pending);
        if (block < header) continue; // a second way in
        if (blocks[block].loop == NOWHERE) {
            blocks[block].loop = header;
        } else {
            block = blocks[block].loop;
            while (blocks[block].outer_loop != NOWHERE) block = blocks[block].outer_loop;
            if (block == header) continue;
            blocks[block].outer_loop = header;
        }
        arreach(from, blocks[block].predecessors) arrput(pending, *from);
    }
    arrfree(pending);
}

void find_machine_flow(MachineCode *machine) {
    MachineBlock *blocks = cut_into_blocks(machine->instructions);
    put_blocks_in_order(machine, blocks);
    arrfree(blocks);
    find_dominators(machine->blocks);
    find_followers(machine);
    for (int32_t i = (int32_t)arrlen(machine->blocks); i-- > 0;) find_loop_of(machine->blocks, i);
}
