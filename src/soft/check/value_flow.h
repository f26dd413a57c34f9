// Where the values of a function's registers come from and go to, whatever paths it takes.
#pragma once

#include "soft/check/code_facts.h"

typedef struct {
    uint64_t origins; // if it is a global address: see ORIGIN_UNKNOWN_BIT
    bool used;
    bool tested; // it leads to a comparison, or leaves the function
    bool kept;   // it leads to a store that may be to shared or local memory
} RegisterFlow;

// `opcodes` has spaces between.
bool opcode_is(const PtxInstruction *is, const char *opcodes);
// As its first operand.
bool instruction_has_result(const PtxInstruction *is);

// One more than the highest that the instructions of one function name.
uint32_t flow_register_count(const CodeInstruction *first, const CodeInstruction *end);
// By register, for the instructions of one function. The caller frees it.
RegisterFlow *flow_through_function(const Code *code, const CodeInstruction *first,
                                    const CodeInstruction *end);

// Of all the registers that an instruction writes.
RegisterFlow flow_of_result(const RegisterFlow *flow, const PtxInstruction *is);
// Of its first memory operand. Never 0.
uint64_t flow_address_origins(const RegisterFlow *flow, const PtxInstruction *is);
