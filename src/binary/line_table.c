// Runs a cubin's DWARF line programs (versions 2 to 4).
//
// Two things set them apart from the host's. Every function starts at address 0, so only the
// relocation of a sequence's address tells whose it is. And an extended opcode of NVIDIA's gives
// the earlier row at which the rows after it were inlined.
#include "binary/line_table.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/bytes.h"

enum {
    OP_EXTENDED,
    OP_COPY,
    OP_ADVANCE_PC,
    OP_ADVANCE_LINE,
    OP_SET_FILE,
    OP_CONST_ADD_PC = 8,
    OP_FIXED_ADVANCE_PC,
};
enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS, EXTENDED_INLINED_AT = 0x90 };

// Reads past the end give 0 or "".
typedef struct {
    Bytes bytes;
    uint64_t at;
} Cursor;

typedef struct {
    uint64_t program, end, argument_counts; // offsets in the section
    unsigned instruction_length, line_range, opcode_base;
    int line_base;
    LineRow *files; // a vector, with no offsets or lines
} Unit;

typedef struct {
    uint64_t offset, file, inlined_at; // the last two count from 1
    uint32_t line;
    bool wanted; // the sequence is that of the function
} State;

static uint64_t take_number(Cursor *cursor, size_t width) {
    cursor->at += width;
    return bytes_number(cursor->bytes, cursor->at - width, width);
}

static uint64_t take_leb(Cursor *cursor, bool is_signed) {
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_number(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | ~UINT64_C(0) << shift : value;
}

static const char *take_string(Cursor *cursor) {
    if (cursor->at >= cursor->bytes.size) return "";
    const char *text = (const char *)cursor->bytes.data + cursor->at;
    cursor->at += strnlen(text, cursor->bytes.size - cursor->at) + 1;
    return cursor->at <= cursor->bytes.size ? text : "";
}

static LineRow *take_file_table(Cursor *cursor) {
    const char **directories = NULL;
    LineRow *files = NULL;
    arrput(directories, "");
    for (const char *name; *(name = take_string(cursor));) arrput(directories, name);
    for (const char *name; *(name = take_string(cursor));) {
        uint64_t directory = take_leb(cursor, false);
        if (directory >= arrlenu(directories) || *name == '/') directory = 0;
        arrput(files, ((LineRow){.directory = directories[directory], .file = name}));
        take_leb(cursor, false); // its time
        take_leb(cursor, false); // its size
    }
    arrfree(directories);
    return files;
}

static bool take_line_unit(Cursor *cursor, Unit *unit) {
    uint64_t length = take_number(cursor, 4);
    if (!bytes_hold(cursor->bytes, cursor->at, length)) return false;
    unit->end = cursor->at + length;
    uint64_t version = take_number(cursor, 2), header_length = take_number(cursor, 4);
    unit->program = cursor->at + header_length;
    unit->instruction_length = take_number(cursor, 1);
    cursor->at += version >= 4 ? 2 : 1; // operations an instruction, and is_stmt
    unit->line_base = (int)(take_number(cursor, 1) ^ 0x80) - 0x80;
    unit->line_range = take_number(cursor, 1);
    unit->opcode_base = take_number(cursor, 1);
    if (version < 2 || version > 4 || !unit->line_range || !unit->opcode_base) return false;
    unit->argument_counts = cursor->at;
    cursor->at += unit->opcode_base - 1;
    unit->files = take_file_table(cursor);
    return true;
}

// The offset in the section of the address that is relocated to `function`, or 0.
static uint64_t sequence_address(const Elf *cubin, const char *table, const char *function) {
    char with_addends[64], without[64];
    snprintf(with_addends, sizeof with_addends, ".rela%s", table);
    snprintf(without, sizeof without, ".rel%s", table);
    ElfSection section;
    size_t size = sizeof(Elf64_Rela);
    if (!elf_find_section(cubin, with_addends, &section)) {
        if (!elf_find_section(cubin, without, &section)) return 0;
        size = sizeof(Elf64_Rel);
    }
    ElfSymbols symbols = elf_symbols(cubin, SHT_SYMTAB);
    for (uint64_t at = 0; bytes_hold(section.data, at, size); at += size) {
        uint64_t symbol = ELF64_R_SYM(bytes_number(section.data, at + 8, 8));
        if (symbol < symbols.count && strcmp(elf_symbol(&symbols, symbol).name, function) == 0)
            return bytes_number(section.data, at, 8);
    }
    return 0;
}

static bool row_is_in_toolkit(const LineRow *row) {
    static const char *const marks[] = {"/bin/../include", "/bin/..//include", "-linux/include",
                                        "/cuda/include"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(row->directory, marks[i]) || strstr(row->file, marks[i])) return true;
    return false;
}

static void add_line_row(const Unit *unit, const State *state, LineRow **rows) {
    if (!state->wanted) return;
    LineRow row = {.directory = "", .file = ""};
    if (state->file - 1 < arrlenu(unit->files)) row = unit->files[state->file - 1];
    row.line = state->line;
    if (state->inlined_at - 1 < arrlenu(*rows) && row_is_in_toolkit(&row))
        row = (*rows)[state->inlined_at - 1];
    row.offset = state->offset;
    arrput(*rows, row);
}

static void run_extended_opcode(Cursor *cursor, uint64_t address, State *state) {
    uint64_t length = take_leb(cursor, false);
    if (!bytes_hold(cursor->bytes, cursor->at, length)) length = cursor->bytes.size;
    uint64_t next = cursor->at + length;
    switch (take_number(cursor, 1)) {
    case EXTENDED_END_SEQUENCE: *state = (State){.file = 1, .line = 1}; break;
    case EXTENDED_SET_ADDRESS: state->wanted = cursor->at == address; break;
    case EXTENDED_INLINED_AT: state->inlined_at = take_leb(cursor, false); break;
    default: break;
    }
    cursor->at = next;
}

static void run_standard_opcode(Cursor *cursor, const Unit *unit, unsigned opcode, State *state) {
    switch (opcode) {
    case OP_ADVANCE_PC: state->offset += take_leb(cursor, false) * unit->instruction_length; break;
    case OP_ADVANCE_LINE: state->line += (uint32_t)take_leb(cursor, true); break;
    case OP_SET_FILE: state->file = take_leb(cursor, false); break;
    case OP_FIXED_ADVANCE_PC: state->offset += take_number(cursor, 2); break;
    case OP_CONST_ADD_PC:
        state->offset += (255 - unit->opcode_base) / unit->line_range * unit->instruction_length;
        break;
    default:
        for (uint64_t n = bytes_number(cursor->bytes, unit->argument_counts + opcode - 1, 1); n;
             n--)
            take_leb(cursor, false);
    }
}

static LineRow *run_line_program(Bytes section, const Unit *unit, uint64_t address) {
    LineRow *rows = NULL;
    State state = {.file = 1, .line = 1};
    for (Cursor cursor = {section, unit->program}; cursor.at < unit->end;) {
        unsigned opcode = take_number(&cursor, 1);
        if (opcode >= unit->opcode_base) {
            unsigned step = opcode - unit->opcode_base;
            state.offset += step / unit->line_range * unit->instruction_length;
            state.line += unit->line_base + step % unit->line_range;
            add_line_row(unit, &state, &rows);
        } else if (opcode == OP_COPY) {
            add_line_row(unit, &state, &rows);
        } else if (opcode == OP_EXTENDED) {
            run_extended_opcode(&cursor, address, &state);
        } else {
            run_standard_opcode(&cursor, unit, opcode, &state);
        }
    }
    return rows;
}

LineRow *line_table_read(const Elf *cubin, const char *table, const char *function) {
    ElfSection section;
    uint64_t address = sequence_address(cubin, table, function);
    if (!address || !elf_find_section(cubin, table, &section)) return NULL;
    LineRow *rows = NULL;
    Unit unit;
    for (Cursor cursor = {section.data, 0};
         cursor.at < address && take_line_unit(&cursor, &unit);) {
        if (address < unit.end) rows = run_line_program(section.data, &unit, address);
        arrfree(unit.files);
        cursor.at = unit.end;
    }
    return rows;
}

const LineRow *line_table_find(const LineRow *rows, uint64_t offset) {
    size_t low = 0, high = arrlenu(rows);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &rows[low - 1] : NULL;
}
