// Adds PTX to a cubin, and gets PTX from one.
#include "binary/cubin_ptx.h"

#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/bytes.h"
#include "binary/line_table.h"

// Our section has no name, so that the table of names can stay as it is. Each text ends in a NUL.
enum { SECTION_OF_TEXTS = SHT_LOUSER + 0x7770, SECTION_ALIGNMENT = 8 };

static void write_aligned(FILE *out, const void *data, size_t size) {
    fwrite(data, 1, size, out);
    while (ftell(out) % SECTION_ALIGNMENT) fputc(0, out);
}

Bytes cubin_with_ptx(Bytes cubin, char *const *texts) {
    static const struct {
        Elf64_Ehdr header;
        Elf64_Shdr null_section;
    } empty = {.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                      EV_CURRENT},
                          .e_type = ET_EXEC,
                          .e_machine = EM_CUDA,
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 1}};
    Elf elf;
    if (!elf_open(&elf, cubin, &(Error){0}) || !elf.section_count ||
        elf.section_count != elf.header.e_shnum)
        elf_open(&elf, cubin = (Bytes){(const uint8_t *)&empty, sizeof empty}, &(Error){0});
    char *data;
    size_t size;
    FILE *out = open_memstream(&data, &size);
    write_aligned(out, cubin.data, cubin.size);
    Elf64_Shdr section = {
        .sh_type = SECTION_OF_TEXTS, .sh_offset = (uint64_t)ftell(out), .sh_addralign = 1};
    arreach(text, texts) section.sh_size += fwrite(*text, 1, strlen(*text) + 1, out);
    write_aligned(out, "", 1);
    Elf64_Ehdr header = elf.header;
    header.e_shoff = (uint64_t)ftell(out);
    fwrite(cubin.data + elf.header.e_shoff, sizeof section, header.e_shnum++, out);
    fwrite(&section, sizeof section, 1, out);
    write_aligned(out, "", 1); // some programs take the last byte for a string's end, and drop it
    fclose(out);
    return (Bytes){memcpy(data, &header, sizeof header), size};
}

// ---- ptxas's copy has a NUL after each line, and an empty line for each .loc. The machine code's
// two line tables tie a line of PTX to one of the source ----

typedef struct {
    uint64_t key; // the line of PTX
    LineRow value;
} SourceOfLine;

static SourceOfLine *find_source_lines(const Elf *elf) {
    SourceOfLine *lines = NULL;
    ElfSymbols symbols = elf_symbols(elf, SHT_SYMTAB);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        if (symbol.type != STT_FUNC) continue;
        LineRow *of_ptx = line_table_read(elf, LINES_OF_PTX, symbol.name);
        LineRow *of_source = of_ptx ? line_table_read(elf, LINES_OF_SOURCE, symbol.name) : NULL;
        arreach(row, of_ptx) {
            uint64_t line = row->line;
            const LineRow *source = line_table_find(of_source, row->offset);
            if (source && hmgeti(lines, line) < 0) hmput(lines, line, *source);
        }
        arrfree(of_ptx);
        arrfree(of_source);
    }
    return lines;
}

// Files count from 1.
static size_t number_of_file(LineRow **files, const LineRow *row) {
    arreach(file, *files) {
        if (file->file == row->file) return (size_t)(file - *files) + 1;
    }
    arrput(*files, *row);
    return arrlenu(*files);
}

static void write_escaped(FILE *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (isprint(*at) && *at != '"' && *at != '\\')
            fputc(*at, out);
        else
            fprintf(out, "\\%03o", *at);
}

static void write_files(FILE *out, const LineRow *files) {
    arreach(file, files) {
        fprintf(out, ".file %td \"", file - files + 1);
        write_escaped(out, file->directory);
        if (*file->directory) fputc('/', out);
        write_escaped(out, file->file);
        fputs("\"\n", out);
    }
}

// Every line keeps its number, which the time model goes by.
static char *restore_debug_copy(Bytes copy, SourceOfLine *sources) {
    Bytes *lines = NULL;
    for (size_t at = 0, length; at < copy.size; at += length + 1) {
        length = strnlen((const char *)copy.data + at, copy.size - at);
        arrput(lines, bytes_slice(copy, at, length));
    }
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    LineRow *files = NULL;
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < arrlenu(lines); i++) {
        for (size_t j = 0; j < lines[i].size; j++)
            depth += (lines[i].data[j] == '{') - (lines[i].data[j] == '}');
        fwrite(lines[i].data, 1, lines[i].size, out);
        for (uint64_t next = i + 1;
             depth > 0 && !lines[i].size && next < arrlenu(lines) && lines[next].size; next++) {
            uint64_t number = next + 1;
            if (!sources || hmgeti(sources, number) < 0) continue;
            LineRow row = hmget(sources, number);
            fprintf(out, ".loc %zu %u 0", number_of_file(&files, &row), row.line);
            break;
        }
        fputc('\n', out);
    }
    write_files(out, files);
    fclose(out);
    arrfree(files);
    arrfree(lines);
    return text;
}

char **cubin_ptx_texts(Bytes cubin) {
    Elf elf;
    char **texts = NULL;
    if (!elf_open(&elf, cubin, &(Error){0})) return NULL;
    ElfSection ours = elf_section(&elf, elf.section_count - 1);
    for (size_t at = 0; ours.type == SECTION_OF_TEXTS && at < ours.data.size;
         at += strlen(arrlast(texts)) + 1)
        arrput(texts, xasprintf("%.*s", (int)(ours.data.size - at), ours.data.data + at));
    if (ours.type == SECTION_OF_TEXTS) return texts;
    // A linked cubin has one for each part, under a longer name; its lines cannot be told apart.
    for (size_t i = 0; i < elf.section_count; i++) {
        ElfSection copy = elf_section(&elf, i);
        if (!text_starts_with(copy.name, CUBIN_PTX_COPY)) continue;
        SourceOfLine *sources = strcmp(copy.name, CUBIN_PTX_COPY) ? NULL : find_source_lines(&elf);
        arrput(texts, restore_debug_copy(copy.data, sources));
        hmfree(sources);
    }
    return texts;
}

PtxHeading ptx_heading(const char *text) {
    PtxHeading heading = {0};
    char name[16], rest[64] = "";
    const char *version = strstr(text, ".version"),
               *at = version ? strstr(version, ".target") : NULL;
    char line[96];
    snprintf(line, sizeof line, "%.*s", at ? (int)strcspn(at, "\n/") : 0, at ? at : "");
    if (sscanf(line, ".target %15[a-z0-9_]%63[^\n]", name, rest) >= 1)
        target_parse(name, &heading.target);
    heading.debug = strstr(rest, "debug");
    return heading;
}
