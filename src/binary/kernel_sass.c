// Reads a kernel's code section beside the table that ties it to the PTX.
#include "binary/kernel_sass.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/cubin.h"
#include "binary/cubin_ptx.h"
#include "binary/line_table.h"

static bool is_line_end(char character) { return !character || character == '\n'; }

// Whether `line` starts with `start`, but for white space.
static bool line_starts_alike(const char *line, const char *start, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (isspace((unsigned char)start[i])) continue;
        while (!is_line_end(*line) && isspace((unsigned char)*line)) line++;
        if (*line++ != start[i]) return false;
    }
    return true;
}

// The cubin's copy has a NUL after each line. It leaves some lines empty. Its instructions are what
// must agree, up to where a comment may begin; the target, for one, need not.
bool cubin_maps_to_ptx(Bytes cubin, const char *ptx) {
    Elf elf;
    ElfSection copy;
    if (!elf_open(&elf, cubin, &(Error){0}) || !elf_find_section(&elf, CUBIN_PTX_COPY, &copy))
        return false;
    for (size_t at = 0, length; at < copy.data.size; at += length + 1) {
        const char *line = (const char *)copy.data.data + at;
        length = strnlen(line, copy.data.size - at);
        const char *comment = memchr(line, '/', length);
        if (length && islower((unsigned char)*line) &&
            !line_starts_alike(ptx, line, comment ? (size_t)(comment - line) : length))
            return false;
        ptx = strchrnul(ptx, '\n');
        ptx += *ptx != 0;
    }
    return true;
}

// The routines that a kernel calls follow it, under names of the form $KERNEL$FUNCTION.
static void mark_routines(const Elf *elf, const char *section, SassInstruction *code) {
    ElfSymbols symbols = elf_symbols(elf, SHT_SYMTAB);
    code->begins = SASS_BEGINS_FUNCTION;
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        if (symbol.type != STT_FUNC || *symbol.name != '$' ||
            symbol.address / SASS_BYTES >= arrlenu(code) ||
            strcmp(elf_section(elf, symbol.section).name, section) != 0)
            continue;
        code[symbol.address / SASS_BYTES].begins =
            strstr(symbol.name, "$__cuda_") ? SASS_BEGINS_HELPER : SASS_BEGINS_FUNCTION;
    }
}

SassInstruction *kernel_sass_read(Bytes cubin, const char *kernel) {
    Elf elf;
    Target target;
    Error ignored;
    if (!cubin_target(cubin, &target, &ignored) || target.number < SASS_OLDEST_TARGET ||
        !elf_open(&elf, cubin, &ignored))
        return NULL;
    char *name = xasprintf(".text.%s", kernel);
    ElfSection text;
    LineRow *rows =
        elf_find_section(&elf, name, &text) ? line_table_read(&elf, LINES_OF_PTX, kernel) : NULL;
    SassInstruction *code = NULL;
    for (uint32_t i = 0; rows && i < text.data.size / SASS_BYTES; i++) {
        size_t offset = (size_t)i * SASS_BYTES;
        const LineRow *row = line_table_find(rows, offset);
        arrput(code, sass_decode(text.data.data + offset, i, target.number));
        code[i].line = row ? row->line : 0;
    }
    if (code) mark_routines(&elf, name, code);
    arrfree(rows);
    free(name);
    return code;
}
