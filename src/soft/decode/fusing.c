// Imitating how ptxas fuses a multiplication into the additions that use it, when neither names a
// rounding. This changes the FLOP counts, never results.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

typedef struct {
    Count multiply, add, fused;
} Precision;

static bool may_fuse(const DecodedStep *step, Count count) {
    return step->counts[0].amount && step->counts[0].count == count && !step->guard &&
           !step_has_modifier(step, "rn rz rm rp");
}

// `products` has, for each value, the multiplication of this block that made it.
static void fuse_block(FunctionBuilder *function, const BasicBlock *block, DecodedStep **products,
                       Precision precision) {
    DecodedStep *first = function->steps + block->first;
    for (DecodedStep *step = first; step < function->steps + block->last; step++) {
        if (may_fuse(step, precision.multiply) && !step_has_modifier(step, "sat")) {
            const DecodedValue *result = &function->values[step->op.operands[0] / 2];
            if (result->writes == 1 && result->reads == 1)
                products[step->op.operands[0] / 2] = step;
        }
        for (unsigned i = 1; i <= 2 && may_fuse(step, precision.add); i++) {
            DecodedStep *product = operand_is_constant(step->op.operands[i])
                                       ? NULL
                                       : products[step->op.operands[i] / 2];
            if (!product || product < first || product > step ||
                product->counts[0].count != precision.multiply)
                continue;
            product->fused = step->fused = true;
            product->counts[0].amount = 0;
            step->counts[0].count = (uint8_t)precision.fused;
            if (step->counts[1].count == COUNT_HALF_PAIR_ADDS)
                step->counts[1].count = COUNT_HALF_PAIR_FMAS;
        }
    }
}

void imitate_fusing(FunctionBuilder *function) {
    static const Precision precisions[] = {
        {COUNT_HALF_MULTIPLIES, COUNT_HALF_ADDS, COUNT_HALF_FMAS},
        {COUNT_FLOAT_MULTIPLIES, COUNT_FLOAT_ADDS, COUNT_FLOAT_FMAS},
        {COUNT_DOUBLE_MULTIPLIES, COUNT_DOUBLE_ADDS, COUNT_DOUBLE_FMAS},
    };
    DecodedStep **products = xcalloc(arrlenu(function->values) + 1, sizeof *products);
    arreach(block, function->blocks) {
        for (size_t i = 0; i < COUNT_OF(precisions); i++)
            fuse_block(function, block, products, precisions[i]);
    }
    free(products);
}
