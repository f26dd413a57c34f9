// Which branches leave lanes out on purpose: a bounds check, a reduction's tail, one thread's job.
// This changes COUNT_IDLE_LANES, never results.
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

// A greater factor is a hash's, or stands for a division.
enum { MOST_PASSES = 16, GREATEST_FACTOR = 1 << 24 };

// How a value differs among a block's threads. If it is linear in their index, a comparison of it
// picks neighbouring threads.
typedef enum { UNIFORM, LINEAR, IRREGULAR } Variation;

typedef struct {
    FunctionBuilder *function;
    uint8_t *values; // Variation
} Variations;

static Variation variation_of(const Variations *all, Operand operand) {
    return operand_is_constant(operand) ? UNIFORM : all->values[operand / 2];
}

// The step's second source if that is a constant, and otherwise 0.
static int64_t second_constant(const FunctionBuilder *function, const DecodedStep *step) {
    uint32_t bits;
    bool known = step->origin.operand_count > 2 && operand_is_constant(step->op.operands[2]) &&
                 constant_bits(function->kernel, step->op.operands[2], &bits);
    return known ? (int32_t)bits : 0;
}

// Within a warp, the lane's number is as linear as the thread's.
static bool keeps_linear(const FunctionBuilder *function, const DecodedStep *step) {
    if (step->copies || step_is(step, "setp")) return true;
    if (step->origin.kinds[0] == VALUE_PREDICATE) return step_is(step, "and or not");
    int64_t constant = second_constant(function, step);
    if (step_is(step, "and")) return constant == WARP_LANES - 1;
    if (step_is(step, "rem")) return constant == WARP_LANES;
    if (step_is(step, "mul mad") && llabs(constant) > GREATEST_FACTOR) return false;
    return step_is(step, "add sub neg mul mad shl or min max cvt cvta selp") &&
           step_is_low_integer(step);
}

static Variation result_variation(const Variations *all, const DecodedStep *step) {
    const FunctionBuilder *function = all->function;
    if (step->end != END_NEXT || step->polls || step_is(step, "activemask")) return IRREGULAR;
    if (step->site_count && function->kernel->code->sites[step->op.site].space == PTX_LOCAL)
        return IRREGULAR;
    if (step_is(step, "mov") && step->origin.operand_count == 1 && step->instruction) {
        const char *special = step->instruction->operands[1].name;
        if (!special) return IRREGULAR;
        return text_starts_with(special, "%ctaid")                           ? UNIFORM
               : word_place_in("%tid.x %tid.y %tid.z %laneid", special) >= 0 ? LINEAR
                                                                             : IRREGULAR;
    }
    Variation most = UNIFORM;
    for (unsigned i = 0; i < step->origin.operand_count; i++) {
        Variation source = variation_of(all, step->op.operands[i]);
        if (!(step->origin.written >> i & 1) && source > most) most = source;
    }
    return most == LINEAR && !keeps_linear(function, step) ? IRREGULAR : most;
}

// Returns whether anything changed.
static bool spread_variations(const Variations *all) {
    bool changed = false;
    arreach(step, all->function->steps) {
        EACH_LANE(index, step->origin.written) {
            uint8_t *value = &all->values[step->op.operands[index] / 2];
            Variation now = result_variation(all, step);
            if (now <= *value) continue;
            *value = (uint8_t)now;
            changed = true;
        }
    }
    return changed;
}

// The block after `index`, if that one only moves values and goes on; otherwise itself.
static int32_t block_past_moves(const FunctionBuilder *function, int32_t index) {
    const BasicBlock *block = &function->blocks[index];
    if (block->next <= index || arrlen(block->predecessors) > 1) return index;
    for (const DecodedStep *step = function->steps + block->first;
         step < function->steps + block->last; step++)
        if (step->end != END_NEXT || (step->op.run && !step->copies)) return index;
    return block->next;
}

// `loop_end` is the last block of the innermost loop round the branch.
static Sparing sparing_of(const FunctionBuilder *function, int32_t index, int32_t loop_end,
                          bool is_linear) {
    const BasicBlock *block = &function->blocks[index];
    if (block->target <= index || block->next <= index) return SPARES_NONE;
    int32_t taken = block_past_moves(function, block->target),
            next = block_past_moves(function, block->next);
    int32_t later = taken > next ? taken : next;
    if (later > loop_end) return SPARES_NONE;
    const DecodedStep *end = block_ending(function, &function->blocks[later]);
    bool only_exits =
        end && end->end == END_EXIT && end == &function->steps[function->blocks[later].first];
    bool has_else = arrlen(function->blocks[later].predecessors) == 1 && !only_exits;
    if (!is_linear || has_else) return SPARES_FOLLOWERS;
    return later == taken ? SPARES_TAKEN : SPARES_NEXT;
}

void find_spared_lanes(FunctionBuilder *function) {
    Variations all = {function, xcalloc(arrlenu(function->values) + 1, 1)};
    unsigned passes = 0;
    while (passes < MOST_PASSES && spread_variations(&all)) passes++;
    struct LoopRange {
        int32_t first, last;
    } *loops = NULL; // round the block at hand, the innermost last
    arrput(loops, ((struct LoopRange){0, INT32_MAX}));
    for (int32_t i = (int32_t)arrlen(function->blocks); i--;) {
        BasicBlock *block = &function->blocks[i];
        while (arrlast(loops).first > i) (void)arrpop(loops);
        for (size_t j = 0; j < block_successor_count(block); j++) {
            int32_t successor = *block_successor(block, j);
            if (successor != NONE && successor <= i)
                arrput(loops, ((struct LoopRange){successor, i}));
        }
        const DecodedStep *end = block_ending(function, block);
        if (!end || end->end != END_BRANCH) continue;
        bool is_linear = passes < MOST_PASSES && variation_of(&all, end->op.operands[0]) == LINEAR;
        block->spares = (uint8_t)sparing_of(function, i, arrlast(loops).last, is_linear);
    }
    arrfree(loops);
    free(all.values);
}
