// Builds a .cu file with nvcc, with line information, and keeps the result for next time.
#pragma once

#include "base/error.h"
#include "record/record.h"

// `flags` is a vector of the texts of --nvcc-flags. Returns the executable's path, which the caller
// frees, or NULL. nvcc's own messages go to standard error.
char *build_source(const char *source, const char *const *flags, Backend backend, Error *error);
