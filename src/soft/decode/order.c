// The order of basic blocks, which decides where diverged lanes meet again.
//
// Lanes at the earliest block always run first. So each block must come after all that lead to it,
// loops aside, and a loop's blocks must lie together and end in its only way back: then lanes wait
// for each other at every join, after every loop, and before every new iteration.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

// Keeps only the blocks listed, in that order.
static void rearrange_blocks(FunctionBuilder *function, const int32_t *order) {
    int32_t *places = xmalloc(arrlenu(function->blocks) * sizeof *places);
    BasicBlock *blocks = NULL;
    for (ptrdiff_t i = 0; i < arrlen(function->blocks); i++) places[i] = NONE;
    arreach(index, order) {
        places[*index] = (int32_t)arrlen(blocks);
        arrput(blocks, function->blocks[*index]);
    }
    arreach(block, function->blocks) {
        if (places[block - function->blocks] != NONE) continue;
        arrfree(block->table);
        arrfree(block->predecessors);
    }
    arreach(block, blocks) {
        if (block->predicated_by != NONE) block->predicated_by = places[block->predicated_by];
        for (size_t i = 0; i < block_successor_count(block); i++) {
            int32_t *successor = block_successor(block, i);
            if (*successor != NONE) *successor = places[*successor];
        }
    }
    free(places);
    arrfree(function->blocks);
    function->blocks = blocks;
    link_predecessors(function);
}

static int32_t *reverse_postorder(FunctionBuilder *function) {
    size_t *visits = xcalloc(arrlenu(function->blocks), sizeof *visits); // 1 + successors tried
    int32_t *stack = NULL, *order = NULL;
    arrput(stack, 0);
    visits[0] = 1;
    while (arrlen(stack)) {
        int32_t index = arrlast(stack);
        BasicBlock *block = &function->blocks[index];
        if (visits[index] > block_successor_count(block)) {
            arrput(order, arrpop(stack));
            continue;
        }
        int32_t successor = *block_successor(block, visits[index]++ - 1);
        if (successor == NONE || visits[successor]) continue;
        visits[successor] = 1;
        arrput(stack, successor);
    }
    for (ptrdiff_t low = 0, high = arrlen(order) - 1; low < high; low++, high--) {
        int32_t swapped = order[low];
        order[low] = order[high];
        order[high] = swapped;
    }
    free(visits);
    arrfree(stack);
    return order;
}

// A block in the tree of loops. A loop is known by its first block.
typedef struct {
    int32_t outermost; // leads to the largest loop found so far that holds it; else itself
    int32_t parent;    // the smallest loop that holds it, or NONE
    int32_t first_child, next_sibling;
    int32_t *latches; // of a loop: the blocks that go back to it
} LoopNode;

static int32_t outermost_loop(LoopNode *nodes, int32_t index) {
    while (nodes[index].outermost != index)
        index = nodes[index].outermost = nodes[nodes[index].outermost].outermost;
    return index;
}

// Blocks are in reverse postorder, and the loops inside this one have been found.
static void find_loop(FunctionBuilder *function, LoopNode *nodes, int32_t header) {
    int32_t *pending = NULL;
    arreach(from, function->blocks[header].predecessors) {
        if (*from < header) continue;
        arrput(nodes[header].latches, *from);
        arrput(pending, *from);
    }
    while (arrlen(pending)) {
        int32_t index = outermost_loop(nodes, arrpop(pending));
        if (index <= header) continue;
        nodes[index].outermost = nodes[index].parent = header;
        arreach(from, function->blocks[index].predecessors) arrput(pending, *from);
    }
    arrfree(pending);
}

// Ends a loop. Unless its last block is the only way back, an empty block is added to be that.
static void close_loop(FunctionBuilder *function, const LoopNode *node, int32_t header,
                       int32_t **order) {
    if (!node->latches || (arrlen(node->latches) == 1 && *node->latches == arrlast(*order))) return;
    int32_t added = (int32_t)arrlen(function->blocks);
    arreach(latch, node->latches) {
        BasicBlock *block = &function->blocks[*latch];
        for (size_t i = 0; i < block_successor_count(block); i++)
            if (*block_successor(block, i) == header) *block_successor(block, i) = added;
    }
    arrput(function->blocks, ((BasicBlock){.next = header, .target = NONE, .predicated_by = NONE}));
    arrput(*order, added);
}

static int32_t *loop_order(FunctionBuilder *function) {
    int32_t count = (int32_t)arrlen(function->blocks), first = NONE, *order = NULL;
    LoopNode *nodes = xmalloc((size_t)count * sizeof *nodes);
    for (int32_t i = 0; i < count; i++) nodes[i] = (LoopNode){i, NONE, NONE, NONE, NULL};
    for (int32_t i = count; i--;) find_loop(function, nodes, i);
    for (int32_t i = count; i--;) {
        int32_t *children = nodes[i].parent == NONE ? &first : &nodes[nodes[i].parent].first_child;
        nodes[i].next_sibling = *children;
        *children = i;
    }
    for (int32_t at = first; at != NONE;) {
        arrput(order, at);
        int32_t next = nodes[at].first_child;
        for (; next == NONE && at != NONE; at = nodes[at].parent) {
            close_loop(function, &nodes[at], at, &order);
            next = nodes[at].next_sibling;
        }
        at = next;
    }
    for (int32_t i = 0; i < count; i++) arrfree(nodes[i].latches);
    free(nodes);
    return order;
}

static void mark_loops(FunctionBuilder *function) {
    int32_t earliest = INT32_MAX; // that this or a later block jumps to
    for (int32_t i = (int32_t)arrlen(function->blocks); i--;) {
        BasicBlock *block = &function->blocks[i];
        for (size_t j = 0; j < block_successor_count(block); j++) {
            int32_t successor = *block_successor(block, j);
            if (successor != NONE && successor < earliest) earliest = successor;
        }
        block->in_loop = earliest <= i;
    }
}

void order_blocks(FunctionBuilder *function) {
    int32_t *order = reverse_postorder(function);
    rearrange_blocks(function, order);
    arrfree(order);
    order = loop_order(function);
    rearrange_blocks(function, order);
    arrfree(order);
    mark_loops(function);
}
