// 64-bit little-endian ELF files, the host's and cubins alike: sections, symbols, needed libraries.
// Nothing is copied: names and data point into the file's bytes.
#pragma once

#include <elf.h>

#include "base/file.h"

typedef struct {
    Bytes bytes;
    Elf64_Ehdr header;
    size_t section_count;
    Bytes section_names;
} Elf;

typedef struct {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, size;
    Bytes data; // empty for a section that takes no room in the file
} ElfSection;

typedef struct {
    size_t count;
    Bytes entries, names;
} ElfSymbols;

typedef struct {
    const char *name;
    uint64_t address, size; // add the load address, for a position-independent file
    uint16_t section;
    uint8_t type; // STT_FUNC...
    uint8_t other;
    bool defined;
} ElfSymbol;

bool elf_is(Bytes bytes);
// Checks that every section lies within the file, so that nothing below can fail.
bool elf_open(Elf *elf, Bytes bytes, Error *error);

// The extent of a file that a program holds in memory, for which its headers are the only bound.
Bytes elf_in_memory(const void *start);

// Past the last, an empty section with an empty name.
ElfSection elf_section(const Elf *elf, size_t index);
bool elf_find_section(const Elf *elf, const char *name, ElfSection *section);

// `type` is SHT_SYMTAB or SHT_DYNSYM. A file without that table has a count of 0.
ElfSymbols elf_symbols(const Elf *elf, uint32_t type);
ElfSymbol elf_symbol(const ElfSymbols *symbols, size_t index);

// A vector of the sonames that the file needs. The caller frees the vector.
const char **elf_needed(const Elf *elf);
// Empty if it has none.
const char *elf_soname(const Elf *elf);
