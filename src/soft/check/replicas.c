// Follows %tid.x forwards to the guards of stores, and what those guards rule out backwards.
#include "soft/check/replicas.h"

#include <string.h>

#include "base/memory.h"
#include "soft/check/value_flow.h"

enum { THREAD_BITS = 1023, WARP_BITS = THREAD_BITS & ~(WARP_LANES - 1), UNUSED = UINT16_MAX };

// An integer has these bits of %tid.x, shifted right, or'ed with any others; once `scattered`,
// nobody knows where. A predicate is false if any of them is set.
typedef struct {
    ReplicaBits bits;
    uint8_t shift, writers;
    bool scattered;
} ThreadPart;

// ---- Guards ----

static ThreadPart part_of_operand(const ThreadPart *parts, const PtxOperand *operand) {
    if (operand->kind == PTX_SYMBOL && strcmp(operand->name, "%tid.x") == 0)
        return (ThreadPart){.bits = THREAD_BITS};
    bool is_sure = operand->kind == PTX_REGISTER && !operand->negated && !operand->name &&
                   parts[operand->index].writers == 1;
    return is_sure ? parts[operand->index] : (ThreadPart){0};
}

static ThreadPart masked_part(ThreadPart part, uint64_t mask) {
    part.bits &= part.scattered ? 0 : (ReplicaBits)(mask << part.shift);
    return part;
}

static ThreadPart shifted_part(ThreadPart part, uint64_t count) {
    if (count + part.shift >= 10) return (ThreadPart){0};
    part = masked_part(part, UINT64_MAX << count);
    part.shift += (uint8_t)count;
    return part;
}

static ThreadPart part_of_comparison(const PtxInstruction *is, ThreadPart left, uint64_t right) {
    if (!right && ptx_has_modifier(is, "eq")) return left;
    bool is_unsigned = ptx_has_modifier(is, "u32") || ptx_has_modifier(is, "u64");
    bool is_below_power = is_unsigned && ptx_has_modifier(is, "lt") && !(right & (right - 1));
    return is_below_power ? masked_part(left, -right) : (ThreadPart){0};
}

static ThreadPart part_of_result(const ThreadPart *parts, const PtxInstruction *is) {
    if (is->guard || is->operand_count < 2) return (ThreadPart){0};
    ThreadPart left = part_of_operand(parts, &is->operands[1]);
    if (is->operand_count == 2) return opcode_is(is, "mov") ? left : (ThreadPart){0};
    const PtxOperand *second = &is->operands[2];
    ThreadPart right = part_of_operand(parts, second);
    if (opcode_is(is, ptx_has_modifier(is, "pred") ? "and" : "or")) {
        if (!left.bits || !right.bits) return left.bits ? left : right;
        left.scattered |= right.scattered || left.shift != right.shift;
        left.bits |= right.bits;
        return left;
    }
    if (opcode_is(is, "shfl")) return left.bits &= WARP_BITS, left;
    if (second->kind != PTX_INTEGER || ptx_has_modifier(is, "pred")) return (ThreadPart){0};
    if (opcode_is(is, "and")) return masked_part(left, second->value);
    if (opcode_is(is, "shr")) return shifted_part(left, second->value);
    bool compares = opcode_is(is, "setp") && is->operand_count == 3;
    return compares ? part_of_comparison(is, left, second->value) : (ThreadPart){0};
}

static void count_writer(ThreadPart *parts, const PtxOperand *operand) {
    if (operand->kind == PTX_REGISTER && parts[operand->index].writers < 2)
        parts[operand->index].writers++;
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        count_writer(parts, &operand->items[i]);
}

static ThreadPart *find_thread_parts(const CodeInstruction *first, const CodeInstruction *end,
                                     uint32_t count) {
    ThreadPart *parts = xcalloc(count, sizeof *parts);
    for (const CodeInstruction *at = first; at < end; at++)
        if (instruction_has_result(at->ptx)) count_writer(parts, at->ptx->operands);
    for (const CodeInstruction *at = first; at < end; at++) {
        const PtxOperand *result = at->ptx->operands;
        if (!instruction_has_result(at->ptx) || result->kind != PTX_REGISTER) continue;
        ThreadPart part = part_of_result(parts, at->ptx);
        part.writers = parts[result->index].writers;
        parts[result->index] = part;
    }
    return parts;
}

// ---- Effects ----

static ReplicaBits replicas_of_operand(const ReplicaBits *replicas, const PtxOperand *operand) {
    ReplicaBits bits = operand->kind == PTX_REGISTER ? replicas[operand->index] : UNUSED;
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        bits &= replicas_of_operand(replicas, &operand->items[i]);
    return bits;
}

// Returns whether anything changed.
static bool narrow_replicas(ReplicaBits *replicas, const PtxOperand *operand, ReplicaBits bits) {
    bool changed = operand->kind == PTX_REGISTER && replicas[operand->index] & ~bits;
    if (changed) replicas[operand->index] &= bits;
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        changed |= narrow_replicas(replicas, &operand->items[i], bits);
    return changed;
}

// Of `bits`, those that also rule out the lanes from which the others take values.
static ReplicaBits replicas_across_lanes(const PtxInstruction *is, ReplicaBits bits) {
    if (ptx_has_modifier(is, "bfly") && is->operands[2].kind == PTX_INTEGER)
        return bits & ~(is->operands[2].value % WARP_LANES);
    unsigned lanes = WARP_LANES;
    while (ptx_has_modifier(is, "up") && bits & lanes / 2) lanes /= 2;
    return bits & ~(lanes - 1);
}

typedef enum { GIVES_RESULT, CROSSES_LANES, STEERS_THREAD, WRITES_MEMORY, DOES_MORE } Consequence;

static Consequence consequence_of(const PtxInstruction *is) {
    static const char arithmetic[] =
        "ld mov add sub mul mad fma div rem abs neg min max and or xor not shl shr shf cvt cvta "
        "selp setp set prmt bfe bfi lop3 popc clz ex2 lg2 sin cos tanh rcp sqrt rsqrt copysign";
    if (opcode_is(is, "bra ret addc subc madc") || ptx_has_modifier(is, "cc")) return STEERS_THREAD;
    if (opcode_is(is, "st atom red"))
        return ptx_has_modifier(is, "local") ? STEERS_THREAD : WRITES_MEMORY;
    if (opcode_is(is, "shfl redux vote mma")) return CROSSES_LANES;
    return opcode_is(is, arithmetic) ? GIVES_RESULT : DOES_MORE;
}

static ReplicaBits replicas_of_guard(const ThreadPart *parts, const PtxInstruction *is) {
    return is->guard ? part_of_operand(parts, is->guard).bits : 0;
}

// Of the threads that have no effect at all, whatever path they take.
static ReplicaBits replicas_throughout(const ThreadPart *parts, const CodeInstruction *first,
                                       const CodeInstruction *end) {
    ReplicaBits bits = THREAD_BITS;
    for (const CodeInstruction *at = first; at < end; at++) {
        Consequence consequence = consequence_of(at->ptx);
        if (consequence == DOES_MORE) return 0;
        if (consequence == WRITES_MEMORY) bits &= replicas_of_guard(parts, at->ptx);
        if (consequence == CROSSES_LANES) bits &= WARP_BITS;
    }
    return bits;
}

static bool carry_replicas_back(ReplicaBits *replicas, const ThreadPart *parts,
                                ReplicaBits throughout, const PtxInstruction *is) {
    Consequence consequence = consequence_of(is);
    ReplicaBits bits = consequence == STEERS_THREAD ? throughout : 0;
    if (consequence == WRITES_MEMORY) bits = replicas_of_guard(parts, is);
    if (consequence <= CROSSES_LANES) bits = replicas_of_operand(replicas, is->operands);
    if (consequence == CROSSES_LANES) bits = replicas_across_lanes(is, bits);
    bool changed = is->guard && narrow_replicas(replicas, is->guard, bits);
    // wgmma also reads its result.
    uint32_t first = instruction_has_result(is) && !opcode_is(is, "wgmma");
    for (uint32_t i = first; i < is->operand_count; i++)
        changed |= narrow_replicas(replicas, &is->operands[i], bits);
    return changed;
}

static bool has_guarded_store(const CodeInstruction *first, const CodeInstruction *end) {
    for (const CodeInstruction *at = first; at < end; at++)
        if (at->ptx->guard && consequence_of(at->ptx) == WRITES_MEMORY) return true;
    return false;
}

ReplicaBits *replicas_in_function(const CodeInstruction *first, const CodeInstruction *end) {
    uint32_t count = flow_register_count(first, end);
    ReplicaBits *replicas = xcalloc(count, sizeof *replicas);
    if (!has_guarded_store(first, end)) return replicas;
    for (uint32_t i = 0; i < count; i++) replicas[i] = UNUSED;
    ThreadPart *parts = find_thread_parts(first, end, count);
    ReplicaBits throughout = replicas_throughout(parts, first, end);
    for (bool changed = true; changed;) {
        changed = false;
        for (const CodeInstruction *at = end; at-- > first;)
            changed |= carry_replicas_back(replicas, parts, throughout, at->ptx);
    }
    free(parts);
    return replicas;
}

ReplicaBits replicas_of_result(const ReplicaBits *replicas, const PtxInstruction *is) {
    ReplicaBits bits = replicas_of_operand(replicas, is->operands);
    return bits & ~THREAD_BITS ? 0 : bits;
}
