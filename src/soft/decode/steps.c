// Questions that the passes ask about a step.
#include <string.h>

#include "soft/decode/builder.h"

bool step_is(const DecodedStep *step, const char *opcodes) {
    return word_place_in(opcodes, step->opcode) >= 0;
}

bool step_has_modifier(const DecodedStep *step, const char *modifiers) {
    for (uint32_t i = 0; step->instruction && i < step->instruction->modifier_count; i++)
        if (word_place_in(modifiers, step->instruction->modifiers[i]) >= 0) return true;
    return false;
}

bool step_is_low_integer(const DecodedStep *step) {
    const PtxInstruction *instruction = step->instruction;
    for (uint32_t i = 0; instruction && i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        if (!ptx_type_integer(ptx_type_named(modifier, strlen(modifier))) &&
            strcmp(modifier, "lo") != 0 && strcmp(modifier, "wide") != 0)
            return false;
    }
    return true;
}

bool step_adds_immediate(const DecodedStep *step) {
    return step_is(step, "add") && step->instruction && step->instruction->modifier_count == 1 &&
           step_has_modifier(step, "s32 u32 s64 u64") &&
           step->instruction->operands[2].kind == PTX_INTEGER;
}

bool step_has_slow_path(const DecodedStep *step) {
    return step_is(step, "div rem sqrt rcp") && !step_has_modifier(step, "approx full") &&
           step_has_modifier(step, "f32 f64 s64 u64");
}
