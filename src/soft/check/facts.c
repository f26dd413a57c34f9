// What the text of an instruction tells the checker.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "soft/check/analysis.h"

static bool has_modifier(const PtxInstruction *instruction, const char *name) {
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], name) == 0) return true;
    return false;
}

// Whether a load's value decides a branch at once, as in `while (!ready);`.
static bool load_decides_branch(const PtxInstruction *load) {
    static const char *const between[] = {"setp", "and", "not", "cvt", "mov", "selp", "xor"};
    for (const PtxInstruction *next = load + 1;; next++) {
        size_t i = 0;
        while (i < COUNT_OF(between) && strcmp(next->opcode, between[i]) != 0) i++;
        if (i == COUNT_OF(between)) return next->guard;
    }
}

static OpFacts facts_of_instruction(const SoftKernel *kernel, const PtxInstruction *is) {
    bool mbarrier = strcmp(is->opcode, "mbarrier") == 0 || has_modifier(is, "mbarrier") ||
                    has_modifier(is, "mbarrier::complete_tx::bytes");
    bool exchanges = has_modifier(is, "exch"), swaps = has_modifier(is, "cas");
    return (OpFacts){
        .known = true,
        .strong = mbarrier,
        .releases = mbarrier || exchanges || swaps || has_modifier(is, "release") ||
                    has_modifier(is, "acq_rel"),
        .exchanges = exchanges,
        .swaps = swaps,
        .is_volatile = has_modifier(is, "volatile"),
        .aligned = strcmp(is->opcode, "bar") == 0 || has_modifier(is, "aligned"),
        .library = is->place.library || is->place.inlined_library ||
                   text_starts_with(kernel->name, "_ZN3cub"),
    };
}

OpFacts *analysis_read_facts(Analysis *analysis, const Warp *warp, const Op *op) {
    const SoftKernel *kernel = warp->block->launch->kernel;
    const PtxInstruction *instruction = op_instruction(kernel, op);
    while (arrlenu(analysis->facts) <= op->origin) arrput(analysis->facts, (OpFacts){0});
    OpFacts *facts = &analysis->facts[op->origin];
    *facts = facts_of_instruction(kernel, instruction);
    analysis->signals |= facts->is_volatile && strcmp(instruction->opcode, "ld") == 0 &&
                         load_decides_branch(instruction);
    return facts;
}
