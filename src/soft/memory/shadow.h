// What an allocation's `shadow` points to: which of its bytes have been written.
#pragma once

#include "soft/memory.h"
#include "soft/memory/bits.h"

typedef struct {
    _Atomic uint64_t prefix; // so many from the start are all written
    uint64_t bits[];         // one for each byte
} WrittenBytes;

// Moves the prefix on as far as it goes. That takes time only for the bytes that it passes.
void shadow_extend_prefix(const SoftAllocation *allocation);
