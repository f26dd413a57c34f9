// The source lines of a cubin's machine code, from the table that nvcc -lineinfo or -G adds.
#pragma once

#include "binary/elf.h"

typedef struct {
    uint64_t offset;              // in the function's code; the row holds up to the next one
    const char *directory, *file; // these point into the cubin; the first may be ""
    uint32_t line;
} LineRow;

// The sections: one gives lines of the source, the other lines of the PTX text and no file.
#define LINES_OF_SOURCE ".debug_line"
#define LINES_OF_PTX ".nv_debug_line_sass"

// A vector of one function's rows, in order of offset, or NULL if it has none. Code that was
// inlined from the toolkit's headers has the line that called it. The caller frees the vector.
LineRow *line_table_read(const Elf *cubin, const char *table, const char *function);

// The row of the instruction at `offset`, or NULL.
const LineRow *line_table_find(const LineRow *rows, uint64_t offset);
