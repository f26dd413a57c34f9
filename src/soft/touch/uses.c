// Tells the accesses by which a kernel talks with others from those that only share a counter.
#include "soft/touch/uses.h"

#include <string.h>

#include "base/memory.h"
#include "soft/touch.h"

// How far a value is followed.
enum { NEAR_INSTRUCTIONS = 48, MOST_DERIVED = 16 };
enum { OPS_AFTER_FENCE = 12 };

static bool carries_modifier(const PtxInstruction *instruction, const char *name) {
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], name) == 0) return true;
    return false;
}

// The registers that hold a value, or what was made of it.
typedef struct {
    uint32_t indexes[MOST_DERIVED];
    unsigned count;
} DerivedRegisters;

static void add_derived(DerivedRegisters *derived, const PtxOperand *result) {
    if (result->kind == PTX_REGISTER && derived->count < MOST_DERIVED)
        derived->indexes[derived->count++] = result->index;
    for (uint32_t i = 0; result->kind == PTX_VECTOR && i < result->count; i++)
        add_derived(derived, &result->items[i]);
}

static bool is_derived(const DerivedRegisters *derived, const PtxOperand *operand) {
    for (unsigned i = 0; operand->kind == PTX_REGISTER && i < derived->count; i++)
        if (derived->indexes[i] == operand->index) return true;
    for (uint32_t i = 0; operand->kind == PTX_VECTOR && i < operand->count; i++)
        if (is_derived(derived, &operand->items[i])) return true;
    return false;
}

// Whether what the instruction reads soon decides a branch, or may: it leaves for shared memory, or
// for a caller. Each function ends in a `ret`.
static bool result_steers(const PtxInstruction *access) {
    DerivedRegisters derived = {0};
    add_derived(&derived, access->operands);
    for (const PtxInstruction *next = access + 1;
         next < access + NEAR_INSTRUCTIONS && strcmp(next->opcode, "ret") != 0; next++) {
        if (next->guard && is_derived(&derived, next->guard)) return true;
        bool reads = false;
        for (uint32_t i = 1; i < next->operand_count; i++)
            reads |= is_derived(&derived, &next->operands[i]);
        if (!reads) continue;
        if (strcmp(next->opcode, "st") == 0 && !carries_modifier(next, "global")) return true;
        add_derived(&derived, next->operands);
    }
    return false;
}

// As atomicAdd(&flag, 0), or a compare-and-swap that waits for a value.
static bool atomic_only_looks(const PtxInstruction *atomic) {
    const PtxOperand *value = &atomic->operands[atomic->operand_count - 1];
    return carries_modifier(atomic, "cas") ||
           (value->kind == PTX_INTEGER && !value->value && !carries_modifier(atomic, "exch"));
}

static unsigned use_of_atomic(const PtxInstruction *atomic) {
    unsigned use = USE_WRITES | USE_STRONG;
    if (carries_modifier(atomic, "sys") || carries_modifier(atomic, "exch") ||
        carries_modifier(atomic, "release") || carries_modifier(atomic, "acq_rel"))
        use |= USE_SIGNALS;
    if (strcmp(atomic->opcode, "atom") != 0 || !result_steers(atomic)) return use;
    return use | USE_LISTENS | (atomic_only_looks(atomic) ? USE_SPINS : 0);
}

// As `__threadfence_system(); *done = 1;`.
static bool follows_system_fence(const SoftKernel *kernel, const Op *op) {
    Op earlier = {.origin = op->origin};
    while (earlier.origin-- && op->origin - earlier.origin <= OPS_AFTER_FENCE) {
        const PtxInstruction *is = op_instruction(kernel, &earlier);
        if (is && (strcmp(is->opcode, "membar") == 0 || strcmp(is->opcode, "fence") == 0))
            return carries_modifier(is, "sys");
    }
    return false;
}

unsigned use_of_access(const SoftKernel *kernel, const Op *op, const ObservedAccess *access) {
    const PtxInstruction *instruction = op_instruction(kernel, op);
    if (access->kind == ACCESS_LOAD && !access->ordered) return 0;
    if (access->kind == ACCESS_LOAD)
        return USE_STRONG | USE_LISTENS | (result_steers(instruction) ? USE_SPINS : 0);
    unsigned use = access->kind == ACCESS_ATOMIC ? use_of_atomic(instruction)
                   : access->ordered             ? USE_WRITES | USE_STRONG | USE_SIGNALS
                                                 : USE_WRITES;
    return use | (follows_system_fence(kernel, op) ? USE_SIGNALS : 0);
}
