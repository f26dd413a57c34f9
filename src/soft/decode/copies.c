// Dropping the moves that only give a second name to a value or a constant. They still count.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

static void count_writes(FunctionBuilder *function) {
    arreach(step, function->steps) {
        EACH_LANE(index, step->origin.written)
        function->values[step->op.operands[index] / 2].writes += step->guard ? 2 : 1;
    }
}

// A value is settled if it is written in one place, outside any loop, and that has been passed.
static void find_copies(FunctionBuilder *function, const BasicBlock *block, bool *settled) {
    for (DecodedStep *step = function->steps + block->first; step < function->steps + block->last;
         step++) {
        EACH_LANE(index, step->origin.written) {
            uint32_t value = step->op.operands[index] / 2;
            settled[value] = !block->in_loop && function->values[value].writes == 1;
        }
        if (!step->copies) continue;
        DecodedValue *result = &function->values[step->op.operands[0] / 2];
        Operand source = step->op.operands[1];
        if (!operand_is_constant(source)) source = function->values[source / 2].operand;
        if (result->writes != 1 || !(operand_is_constant(source) || settled[source / 2])) continue;
        result->operand = source;
        step->op.run = NULL;
        step->origin.operand_count = 0;
        step->origin.written = 0;
    }
}

static void rename_source(FunctionBuilder *function, Operand *operand) {
    if (!operand_is_constant(*operand)) *operand = function->values[*operand / 2].operand;
    if (!operand_is_constant(*operand)) function->values[*operand / 2].reads++;
}

// An atomic whose result is dropped cannot be waiting for anything.
static void decide_polling(FunctionBuilder *function, DecodedStep *step) {
    Code *code = function->kernel->code;
    bool matters = !step->origin.written && !step->site_count;
    EACH_LANE(index, step->origin.written)
    matters |= function->values[step->op.operands[index] / 2].reads > 0;
    step->polls &= matters;
    PtxSpace space = step->site_count ? code->sites[step->op.site].space : PTX_GENERIC;
    code->polls |= step->polls && space != PTX_SHARED;
    code->races |= step->polls && step->site_count && (space == PTX_GLOBAL || space == PTX_GENERIC);
}

void propagate_copies(FunctionBuilder *function) {
    bool *settled = xcalloc(arrlenu(function->values) + 1, sizeof *settled);
    count_writes(function);
    arreach(block, function->blocks) find_copies(function, block, settled);
    arreach(step, function->steps) {
        if (step->guard) rename_source(function, &step->guard_operand);
        for (unsigned i = 0; i < step->origin.operand_count; i++)
            if (!(step->origin.written >> i & 1)) rename_source(function, &step->op.operands[i]);
    }
    arreach(step, function->steps) decide_polling(function, step);
    free(settled);
}
