// The decoder's one entry.
#pragma once

#include "soft/code/program.h"

// Decodes a kernel and every function that it can reach, or fails with NULL. Release the result's
// `code` with code_free.
const SoftKernel *decode_kernel(SoftProgram *program, ProgramSymbol *symbol, Error *error);
