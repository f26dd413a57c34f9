// What is asked of a decoded kernel, and its release.
#include "soft/code/code.h"

#include <string.h>

#include "base/vec.h"

void constant_fill(uint8_t *constants, Operand constant, uint64_t bits, bool wide) {
    uint8_t *lanes = constants + constant - 1;
    for (size_t lane = 0; lane < WARP_LANES; lane++) {
        if (wide)
            memcpy(lanes + 8 * lane, &bits, 8);
        else
            memcpy(lanes + 4 * lane, &bits, 4);
    }
}

void code_free(Code *code) {
    arrfree(code->functions);
    arrfree(code->instructions);
    arrfree(code->origins);
    arrfree(code->sites);
    arrfree(code->places);
    arrfree(code->charges);
    arrfree(code->effect_tallies);
    arrfree(code->constants);
    arrfree(code->launch_constants);
    arrfree(code->shared_variables);
    arrfree(code->indirect);
    arrfree(code->gang.slots);
    free(code->facts);
    arena_free(&code->arena);
    free(code);
}

const SharedVariable *kernel_shared_variables(const SoftKernel *kernel, size_t *count) {
    *count = arrlenu(kernel->code->shared_variables);
    return kernel->code->shared_variables;
}

const PtxInstruction *op_instruction(const SoftKernel *kernel, const Op *op) {
    return kernel->code->origins[op->origin].instruction;
}

SoftPlace op_place(const SoftKernel *kernel, const Op *op) {
    return kernel->code->places[kernel->code->origins[op->origin].place];
}
