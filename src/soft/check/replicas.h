// Finds the threads that only repeat another's load. Triton spreads a block of fewer elements than
// threads over them all, and stores it under a guard such as (%tid.x & 96) == 0. What the others
// read has no effect, so it races with nothing.
#pragma once

#include "soft/check/code_facts.h"

// Bits of %tid.x: a value has no effect in a thread that has any of them.
typedef uint16_t ReplicaBits;

// By register, for the instructions of one function. The caller frees it.
ReplicaBits *replicas_in_function(const CodeInstruction *first, const CodeInstruction *end);
// Of all the registers that an instruction writes; none if nothing uses them.
ReplicaBits replicas_of_result(const ReplicaBits *replicas, const PtxInstruction *is);
