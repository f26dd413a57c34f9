// Tells the accesses by which a kernel talks with others from those that only share a counter.
#include "soft/touch/uses.h"

#include <string.h>

#include "soft/check/code_facts.h"
#include "soft/check/value_flow.h"
#include "soft/touch.h"

enum { OPS_AFTER_FENCE = 12 };

// As atomicAdd(&flag, 0), or a compare-and-swap that waits for a value.
static bool atomic_only_looks(const PtxInstruction *atomic, const SiteFacts *site) {
    const PtxOperand *value = &atomic->operands[atomic->operand_count - 1];
    return site->swaps || (value->kind == PTX_INTEGER && !value->value && !site->exchanges);
}

static unsigned use_of_atomic(const PtxInstruction *atomic, const SiteFacts *site) {
    unsigned use = USE_WRITES | USE_STRONG;
    if (ptx_has_modifier(atomic, "sys") || site->exchanges || site->releases) use |= USE_SIGNALS;
    if (strcmp(atomic->opcode, "atom") != 0 || !site->tested) return use;
    return use | USE_LISTENS | (atomic_only_looks(atomic, site) ? USE_SPINS : 0);
}

// As `__threadfence_system(); *done = 1;`.
static bool follows_system_fence(const SoftKernel *kernel, const Op *op) {
    Op earlier = {.origin = op->origin};
    while (earlier.origin-- && op->origin - earlier.origin <= OPS_AFTER_FENCE) {
        const PtxInstruction *is = op_instruction(kernel, &earlier);
        if (is && opcode_is(is, "fence membar")) return ptx_has_modifier(is, "sys");
    }
    return false;
}

unsigned use_of_access(const SoftKernel *kernel, const Op *op, const ObservedAccess *access) {
    const PtxInstruction *instruction = op_instruction(kernel, op);
    if (access->kind == ACCESS_LOAD && !access->ordered) return 0;
    // An access to a surface has no site, and is neither ordered nor an `atom`.
    const SiteFacts *site = &code_facts(kernel->code)->sites[access->site];
    if (access->kind == ACCESS_LOAD)
        return USE_STRONG | USE_LISTENS | (site->tested ? USE_SPINS : 0);
    unsigned use = access->kind == ACCESS_ATOMIC ? use_of_atomic(instruction, site)
                   : access->ordered             ? USE_WRITES | USE_STRONG | USE_SIGNALS
                                                 : USE_WRITES;
    return use | (follows_system_fence(kernel, op) ? USE_SIGNALS : 0);
}
