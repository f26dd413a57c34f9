// Follows values through a function's PTX: addresses forwards, and uses backwards.
#include "soft/check/value_flow.h"

#include <string.h>

#include "base/memory.h"
#include "soft/decode/builder.h"

// Each pass carries a value along any chain of instructions in their order, so few are needed.
enum { MOST_PASSES = 16 };
#define UNKNOWN_ORIGIN (UINT64_C(1) << ORIGIN_UNKNOWN_BIT)

bool opcode_is(const PtxInstruction *is, const char *opcodes) {
    return word_place_in(opcodes, is->opcode) >= 0;
}

bool instruction_has_result(const PtxInstruction *is) {
    if (!is->operand_count || is->operands->kind == PTX_ADDRESS) return false;
    return opcode_is(is, "bar barrier") ? ptx_has_modifier(is, "red")
                                        : !opcode_is(is, "bra brx call nanosleep");
}

static uint32_t registers_needed(const PtxOperand *operand) {
    uint32_t count = operand->kind == PTX_REGISTER ? operand->index + 1 : 0;
    for (uint32_t i = 0; operand->items && i < operand->count; i++) {
        uint32_t inner = registers_needed(&operand->items[i]);
        if (inner > count) count = inner;
    }
    return count;
}

static RegisterFlow join_flows(RegisterFlow a, RegisterFlow b) {
    return (RegisterFlow){a.origins | b.origins, a.used || b.used, a.tested || b.tested,
                          a.kept || b.kept};
}

static RegisterFlow flow_of_operand(const RegisterFlow *flow, const PtxOperand *operand) {
    RegisterFlow all = operand->kind == PTX_REGISTER ? flow[operand->index] : (RegisterFlow){0};
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        all = join_flows(all, flow_of_operand(flow, &operand->items[i]));
    return all;
}

// Returns whether anything changed.
static bool add_to_operand(RegisterFlow *flow, const PtxOperand *operand, RegisterFlow added) {
    bool changed = false;
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        changed |= add_to_operand(flow, &operand->items[i], added);
    if (operand->kind != PTX_REGISTER) return changed;
    RegisterFlow old = flow[operand->index], now = flow[operand->index] = join_flows(old, added);
    return old.origins != now.origins || old.tested != now.tested || old.kept != now.kept;
}

RegisterFlow flow_of_result(const RegisterFlow *flow, const PtxInstruction *is) {
    return instruction_has_result(is) ? flow_of_operand(flow, is->operands) : (RegisterFlow){0};
}

// ---- Uses ----

static bool carry_uses_back(RegisterFlow *flow, const PtxInstruction *is) {
    RegisterFlow use = flow_of_result(flow, is);
    if (opcode_is(is, "ld ldu atom")) use = (RegisterFlow){0};
    bool stores = opcode_is(is, "st");
    use = (RegisterFlow){.used = true,
                         .tested = use.tested || opcode_is(is, "setp set brx") ||
                                   (stores && ptx_has_modifier(is, "param")),
                         .kept = use.kept || (stores && !ptx_has_modifier(is, "global"))};
    bool changed = false;
    for (uint32_t i = instruction_has_result(is); i < is->operand_count; i++)
        changed |= add_to_operand(flow, &is->operands[i],
                                  is->operands[i].kind == PTX_ADDRESS ? (RegisterFlow){.used = true}
                                                                      : use);
    return changed;
}

// ---- Origins ----

static bool is_kernel_parameter(const PtxOperand *operand, const Code *code, bool in_kernel) {
    return in_kernel && operand->kind == PTX_VARIABLE &&
           operand->index < code->kernel.parameter_count;
}

static uint64_t origins_of_source(const RegisterFlow *flow, const PtxOperand *operand) {
    if (operand->kind == PTX_SYMBOL || operand->kind == PTX_VARIABLE)
        return UINT64_C(1) << ORIGIN_VARIABLE_BIT;
    if (operand->kind == PTX_VECTOR) return UNKNOWN_ORIGIN;
    return operand->kind == PTX_REGISTER ? flow[operand->index].origins : 0;
}

static uint64_t origins_of_load(const PtxInstruction *is, const Code *code, bool in_kernel) {
    const PtxOperand *address = &is->operands[1];
    if (is->operand_count != 2 || address->kind != PTX_ADDRESS || !address->count ||
        !is_kernel_parameter(address->items, code, in_kernel))
        return UNKNOWN_ORIGIN;
    uint64_t offset = code->kernel.parameters[address->items->index].offset + address->value +
                      address->items->value;
    uint64_t count = is->operands->kind == PTX_VECTOR ? is->operands->count : 1;
    if (offset % 8 || offset / 8 + count > ORIGIN_VARIABLE_BIT) return UNKNOWN_ORIGIN;
    return ((UINT64_C(1) << count) - 1) << offset / 8;
}

// Products, shifts and conversions give an index, which has no origin.
static uint64_t origins_of_result(const RegisterFlow *flow, const PtxInstruction *is,
                                  const Code *code, bool in_kernel) {
    if (opcode_is(is, "ld")) return origins_of_load(is, code, in_kernel);
    if (opcode_is(is, "mul shl shr cvt div rem neg not setp bfe")) return 0;
    if (!opcode_is(is, "mov add sub cvta selp and or min max mad")) return UNKNOWN_ORIGIN;
    uint64_t origins = 0;
    for (uint32_t i = opcode_is(is, "mad") ? 3 : 1; i < is->operand_count; i++)
        origins |= origins_of_source(flow, &is->operands[i]);
    return origins;
}

uint64_t flow_address_origins(const RegisterFlow *flow, const PtxInstruction *is) {
    for (const PtxOperand *operand = is->operands; operand < is->operands + is->operand_count;
         operand++)
        if (operand->kind == PTX_ADDRESS && operand->count)
            return origins_of_source(flow, operand->items) ?: UNKNOWN_ORIGIN;
    return UNKNOWN_ORIGIN;
}

// ---- Both ----

static bool pass_over_function(RegisterFlow *flow, const Code *code, const CodeInstruction *first,
                               const CodeInstruction *end) {
    bool changed = false;
    for (const CodeInstruction *at = first; at < end; at++) {
        if (!instruction_has_result(at->ptx)) continue;
        RegisterFlow made = {.origins = origins_of_result(flow, at->ptx, code, !at->function)};
        changed |= add_to_operand(flow, at->ptx->operands, made);
    }
    for (const CodeInstruction *at = end; at-- > first;) changed |= carry_uses_back(flow, at->ptx);
    return changed;
}

uint32_t flow_register_count(const CodeInstruction *first, const CodeInstruction *end) {
    uint32_t count = 1;
    for (const CodeInstruction *at = first; at < end; at++) {
        PtxOperand all = {
            .kind = PTX_LIST, .items = at->ptx->operands, .count = at->ptx->operand_count};
        if (registers_needed(&all) > count) count = registers_needed(&all);
        if (at->ptx->guard && registers_needed(at->ptx->guard) > count)
            count = registers_needed(at->ptx->guard);
    }
    return count;
}

RegisterFlow *flow_through_function(const Code *code, const CodeInstruction *first,
                                    const CodeInstruction *end) {
    uint32_t count = flow_register_count(first, end);
    RegisterFlow *flow = xcalloc(count, sizeof *flow);
    for (unsigned pass = 0; pass < MOST_PASSES; pass++)
        if (!pass_over_function(flow, code, first, end)) return flow;
    for (uint32_t i = 0; i < count; i++) flow[i].origins = UNKNOWN_ORIGIN, flow[i].tested = true;
    return flow;
}
