// What decides a kernel's addresses and branches.
#pragma once

#include "ptx/ptx.h"

typedef struct {
    uint32_t offset, bytes;
} PtxSpan;

// A vector of where each of a kernel's parameters lies among its arguments' bytes.
PtxSpan *ptx_parameter_spans(const PtxFunction *kernel);

// Whether the launch's shape and some of its arguments decide every address, guard and branch, so
// that nothing in memory does. Those bytes are then appended to a vector, perhaps more than once.
bool ptx_is_steered_by_arguments(const PtxFunction *kernel, const PtxBody *body, PtxSpan **spans);

// A vector of the names of the module's symbols that it has as operands, perhaps more than once.
const char **ptx_named_symbols(const PtxBody *body);
// Whether it names an instruction of textures or surfaces.
bool ptx_uses_textures(const PtxBody *body);
