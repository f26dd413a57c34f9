// The PTX that a cubin holds: whole texts that warpsight has added to it, or else the copy that
// ptxas leaves beside line tables.
#pragma once

#include <string.h>

#include "base/file.h"
#include "binary/target.h"

// The section of that copy.
#define CUBIN_PTX_COPY ".nv_debug_ptx_txt"

// A vector of texts, or NULL. The caller frees it and each of them.
char **cubin_ptx_texts(Bytes cubin);

// The cubin with a further section for a vector of texts. A driver and a linker pass over that.
// From an empty `cubin` it makes a file with no code and no target. The caller frees the data.
Bytes cubin_with_ptx(Bytes cubin, char *const *texts);

// No magic number starts as a comment, a directive or white space does.
static inline bool ptx_starts_with(char first) { return first && strchr("/. \t\r\n", first); }

// What a text's .target directive says. The target's number is 0 if it has none.
typedef struct {
    Target target;
    bool debug;
} PtxHeading;

PtxHeading ptx_heading(const char *text);
