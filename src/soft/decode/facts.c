// What ptxas can prove of each value: its alignment, and whether all threads of a warp share it.
//
// It knows where variables lie, and nothing of a pointer that the host passed.
#include "base/text.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MOST_PASSES = 16 };

static unsigned smaller_of(unsigned a, unsigned b) { return a < b ? a : b; }

unsigned operand_alignment(const FunctionBuilder *function, Operand operand) {
    uint32_t bits;
    if (!operand_is_constant(operand)) return function->values[operand / 2].alignment;
    if (!constant_bits(function->kernel, operand, &bits)) return 1;
    return 1U << __builtin_ctz(bits | WIDEST_ACCESS);
}

bool operand_is_uniform(const FunctionBuilder *function, Operand operand) {
    return operand_is_constant(operand) || function->values[operand / 2].uniform;
}

static unsigned source_alignment(const FunctionBuilder *function, const DecodedStep *step,
                                 unsigned index) {
    return index < step->origin.operand_count
               ? operand_alignment(function, step->op.operands[index])
               : 1;
}

static unsigned result_alignment(const FunctionBuilder *function, const DecodedStep *step) {
    unsigned a = source_alignment(function, step, 1), b = source_alignment(function, step, 2);
    uint32_t shift;
    if (step->copies || step_is(step, "cvta")) return a;
    if (step->origin.written != 1 || !step_is_low_integer(step)) return 1;
    if (step_is(step, "cvt neg")) return a;
    if (step_is(step, "add sub or xor selp")) return smaller_of(a, b);
    if (step_is(step, "and")) return a > b ? a : b;
    if (step_is(step, "mul")) return a * b;
    if (step_is(step, "mad")) return smaller_of(a * b, source_alignment(function, step, 3));
    if (!step_is(step, "shl")) return 1;
    bool fixed = operand_is_constant(step->op.operands[2]) &&
                 constant_bits(function->kernel, step->op.operands[2], &shift);
    return fixed ? a << smaller_of(shift, 4) : a;
}

static bool result_is_uniform(const FunctionBuilder *function, const DecodedStep *step) {
    if (step->end != END_NEXT || step->polls || step_is(step, "activemask")) return false;
    if (step->site_count && function->kernel->code->sites[step->op.site].space == PTX_LOCAL)
        return false;
    if (step_is(step, "mov") && step->origin.operand_count == 1) // of a special register
        return step->instruction && step->instruction->operands[1].kind == PTX_SYMBOL &&
               text_starts_with(step->instruction->operands[1].name, "%ctaid");
    for (unsigned i = 0; i < step->origin.operand_count; i++)
        if (!(step->origin.written >> i & 1) && !operand_is_uniform(function, step->op.operands[i]))
            return false;
    return true;
}

// Returns whether anything changed.
static bool weaken_value_facts(FunctionBuilder *function) {
    bool changed = false;
    arreach(step, function->steps) {
        EACH_LANE(index, step->origin.written) {
            DecodedValue *value = &function->values[step->op.operands[index] / 2];
            unsigned alignment = smaller_of(value->alignment, result_alignment(function, step));
            bool uniform = value->uniform && result_is_uniform(function, step);
            changed |= alignment != value->alignment || uniform != value->uniform;
            value->alignment = (uint8_t)alignment;
            value->uniform = uniform;
        }
    }
    return changed;
}

// A value that is written in several places may depend on which way its thread went.
void find_value_facts(FunctionBuilder *function) {
    arreach(value, function->values) {
        value->alignment = WIDEST_ACCESS;
        value->uniform = value->writes == 1;
    }
    for (unsigned pass = 0; pass < MOST_PASSES; pass++)
        if (!weaken_value_facts(function)) return;
    arreach(value, function->values) value->alignment = 1, value->uniform = false;
}
