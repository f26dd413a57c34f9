// 64-bit little-endian ELF files: sections, symbols, needed libraries.
#include "binary/elf.h"

#include <sys/param.h>

#include "base/vec.h"
#include "binary/bytes.h"

// Sections may share bytes (newer cubins give their constants two names), but a file whose sections
// cover it many times over would only make its readers slow.
enum { MAX_OVERLAP = 4 };

bool elf_is(Bytes bytes) { return bytes_start_with(bytes, ELFMAG); }

static Elf64_Shdr section_header(const Elf *elf, size_t index) {
    Elf64_Shdr header;
    memcpy(&header, elf->bytes.data + elf->header.e_shoff + index * sizeof header, sizeof header);
    return header;
}

// A cubin has several private section types for memory that, like SHT_NOBITS, is only reserved.
static bool takes_room(const Elf *elf, const Elf64_Shdr *section) {
    if (section->sh_type == SHT_NULL || section->sh_type == SHT_NOBITS) return false;
    return elf->header.e_machine != EM_CUDA || section->sh_type < SHT_LOPROC ||
           !(section->sh_flags & SHF_WRITE);
}

// Without its unterminated tail, so that every offset in it starts a string.
static Bytes string_table(const Elf *elf, size_t index) {
    Bytes table = elf_section(elf, index).data;
    const uint8_t *last = table.size ? memrchr(table.data, '\0', table.size) : NULL;
    table.size = last ? (size_t)(last + 1 - table.data) : 0;
    return table;
}

static const char *string_at(Bytes table, uint64_t offset) {
    return offset < table.size ? (const char *)table.data + offset : "";
}

static bool check_sections(const Elf *elf, Error *error) {
    uint64_t covered = 0;
    for (size_t i = 0; i < elf->section_count; i++) {
        Elf64_Shdr section = section_header(elf, i);
        if (!takes_room(elf, &section)) continue;
        if (!bytes_hold(elf->bytes, section.sh_offset, section.sh_size))
            return error_set(error, "truncated or corrupt ELF: section %zu ends past the file", i);
        covered += section.sh_size;
        if (covered / MAX_OVERLAP > elf->bytes.size)
            return error_set(error, "corrupt ELF: its sections overlap");
    }
    return true;
}

Bytes elf_in_memory(const void *start) {
    Elf elf = {.bytes = {start, sizeof elf.header}};
    const Elf64_Ehdr *header = memcpy(&elf.header, start, sizeof elf.header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64) return elf.bytes;
    size_t size = MAX(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                      header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_header(&elf, i);
        if (takes_room(&elf, &section)) size = MAX(size, section.sh_offset + section.sh_size);
    }
    return (Bytes){start, MAX(size, sizeof *header)};
}

bool elf_open(Elf *elf, Bytes bytes, Error *error) {
    *elf = (Elf){.bytes = bytes};
    Elf64_Ehdr *header = &elf->header;
    if (!elf_is(bytes)) return error_set(error, "not an ELF file");
    if (bytes.size < sizeof *header) return error_set(error, "truncated ELF: no whole header");
    memcpy(header, bytes.data, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(error, "not a 64-bit little-endian ELF file");
    if (!header->e_shoff) return true;
    if (header->e_shentsize != sizeof(Elf64_Shdr))
        return error_set(error, "corrupt ELF: section headers of %u bytes", header->e_shentsize);

    // Counts too large for the file's header are kept in that of section 0.
    size_t room = header->e_shoff < bytes.size ? bytes.size - header->e_shoff : 0;
    room /= sizeof(Elf64_Shdr);
    Elf64_Shdr first = room ? section_header(elf, 0) : (Elf64_Shdr){0};
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    uint32_t names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (!room || count > room)
        return error_set(error, "truncated or corrupt ELF: its section table ends past the file");
    if (names >= count) return error_set(error, "corrupt ELF: no table of section names");
    elf->section_count = count;
    if (!check_sections(elf, error)) return false;
    elf->section_names = string_table(elf, names);
    return true;
}

ElfSection elf_section(const Elf *elf, size_t index) {
    if (index >= elf->section_count) return (ElfSection){.name = ""};
    Elf64_Shdr header = section_header(elf, index);
    ElfSection section = {.name = string_at(elf->section_names, header.sh_name),
                          .type = header.sh_type,
                          .link = header.sh_link,
                          .info = header.sh_info,
                          .flags = header.sh_flags,
                          .address = header.sh_addr,
                          .size = header.sh_size};
    if (takes_room(elf, &header))
        section.data = bytes_slice(elf->bytes, header.sh_offset, header.sh_size);
    return section;
}

bool elf_find_section(const Elf *elf, const char *name, ElfSection *section) {
    for (size_t i = 0; i < elf->section_count; i++) {
        *section = elf_section(elf, i);
        if (strcmp(section->name, name) == 0) return true;
    }
    return false;
}

static ElfSection section_of_type(const Elf *elf, uint32_t type) {
    size_t index = 0;
    while (index < elf->section_count && section_header(elf, index).sh_type != type) index++;
    return elf_section(elf, index);
}

ElfSymbols elf_symbols(const Elf *elf, uint32_t type) {
    ElfSection table = section_of_type(elf, type);
    return (ElfSymbols){table.data.size / sizeof(Elf64_Sym), table.data,
                        string_table(elf, table.link)};
}

ElfSymbol elf_symbol(const ElfSymbols *symbols, size_t index) {
    if (index >= symbols->count) return (ElfSymbol){.name = ""};
    Elf64_Sym entry;
    memcpy(&entry, symbols->entries.data + index * sizeof entry, sizeof entry);
    return (ElfSymbol){.name = string_at(symbols->names, entry.st_name),
                       .address = entry.st_value,
                       .size = entry.st_size,
                       .section = entry.st_shndx,
                       .type = ELF64_ST_TYPE(entry.st_info),
                       .other = entry.st_other,
                       .defined = entry.st_shndx != SHN_UNDEF};
}

static const char **dynamic_strings(const Elf *elf, int64_t tag) {
    ElfSection dynamic = section_of_type(elf, SHT_DYNAMIC);
    Bytes names = string_table(elf, dynamic.link);
    const char **strings = NULL;
    Elf64_Dyn entry;
    for (size_t at = 0; bytes_hold(dynamic.data, at, sizeof entry); at += sizeof entry) {
        memcpy(&entry, dynamic.data.data + at, sizeof entry);
        if (entry.d_tag == DT_NULL) break;
        if (entry.d_tag == tag) arrput(strings, string_at(names, entry.d_un.d_val));
    }
    return strings;
}

const char **elf_needed(const Elf *elf) { return dynamic_strings(elf, DT_NEEDED); }

const char *elf_soname(const Elf *elf) {
    const char **names = dynamic_strings(elf, DT_SONAME), *name = names ? *names : "";
    arrfree(names);
    return name;
}
