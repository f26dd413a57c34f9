// Whether the code after a call uses the call's result: follows the x86-64 instructions until each
// path has read or overwritten eax.
#include "cuda/entry/result_use.h"

#include "cuda/entry/x86.h"

enum { MOST_INSTRUCTIONS = 400 };

typedef enum { USES, DROPS, GOES_ON, JUMPS, BRANCHES, RETURNS } ResultEffect;

static bool holds_result(ZydisRegister name) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) == ZYDIS_REGISTER_RAX;
}

// As in xor eax, eax, which names a register but does not depend on it.
static bool cancels_itself(const X86Instruction *in) {
    ZydisMnemonic name = in->is.mnemonic;
    return (name == ZYDIS_MNEMONIC_XOR || name == ZYDIS_MNEMONIC_SUB ||
            name == ZYDIS_MNEMONIC_SBB) &&
           in->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           in->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           in->operands[0].reg.value == in->operands[1].reg.value;
}

static ResultEffect effect_of_operands(const X86Instruction *in) {
    ResultEffect effect = GOES_ON;
    for (unsigned i = 0; i < in->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &in->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (holds_result(operand->mem.base) || holds_result(operand->mem.index)))
            return USES;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || !holds_result(operand->reg.value))
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !cancels_itself(in)) return USES;
        if (operand->actions & ZYDIS_OPERAND_ACTION_WRITE) effect = DROPS;
    }
    return effect;
}

// A jump through a fixed cell is a call of another library's function; any other may go anywhere.
static ResultEffect effect_of_jump(const ZydisDecodedOperand *target) {
    if (target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return JUMPS;
    bool fixed =
        target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.base == ZYDIS_REGISTER_RIP;
    return fixed ? DROPS : USES;
}

static ResultEffect effect_of(const X86Instruction *in) {
    if (in->is.mnemonic == ZYDIS_MNEMONIC_NOP) return GOES_ON;
    if (in->is.mnemonic == ZYDIS_MNEMONIC_UD2) return USES;
    ResultEffect effect = effect_of_operands(in);
    if (effect != GOES_ON) return effect;
    switch (in->is.meta.category) {
    case ZYDIS_CATEGORY_CALL: return DROPS;
    case ZYDIS_CATEGORY_RET: return RETURNS;
    case ZYDIS_CATEGORY_UNCOND_BR: return effect_of_jump(&in->operands[0]);
    case ZYDIS_CATEGORY_COND_BR:
        return in->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? BRANCHES : USES;
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL: return USES;
    default: return GOES_ON;
    }
}

// Decodes the instruction at `*code`, and moves that on to the next one. It is not inlined, so that
// the recursion below keeps no decoded instructions on the program's stack.
__attribute__((noinline)) static ResultEffect step_over_instruction(const uint8_t **code,
                                                                    const uint8_t **target) {
    X86Instruction in;
    if (!decode_x86(*code, &in)) return USES;
    *code += in.is.length;
    ResultEffect effect = effect_of(&in);
    if (effect == JUMPS || effect == BRANCHES) *target = *code + in.operands[0].imm.value.s;
    return effect;
}

static bool path_uses_result(const uint8_t *code, void *const *callers, int count, int *budget) {
    while (--*budget > 0) {
        const uint8_t *target = NULL;
        ResultEffect effect = step_over_instruction(&code, &target);
        if (effect == USES || effect == DROPS) return effect == USES;
        if (effect == BRANCHES && path_uses_result(target, callers, count, budget)) return true;
        if (effect == RETURNS && !count--) return true;
        code = effect == RETURNS ? *callers++ : effect == JUMPS ? target : code;
    }
    return true;
}

bool result_may_be_used(void *const *returns, int count) {
#ifndef __x86_64__
    count = 0;
#endif
    int budget = MOST_INSTRUCTIONS;
    return !count || path_uses_result(returns[0], returns + 1, count - 1, &budget);
}
