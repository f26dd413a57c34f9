// Puts wrappers in the place of a library's functions. Its table of symbols gets their addresses,
// which serves dlsym and all that is bound later; and what is bound already is bound again.
#include "cuda/compilers/compilers.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/bytes.h"
#include "cuda/compilers/wrapping.h"

static const WrappedFunction *const compilers[] = {nvrtc_functions, jit_link_functions};
static bool any_is_wrapped;

static const WrappedFunction *wrapped_function_named(const WrappedFunction *table,
                                                     const char *symbol) {
    symbol += strspn(symbol, "_");
    if (!text_starts_with(symbol, "nv")) return NULL;
    for (size_t length = strcspn(symbol, "_"); table->name; table++)
        if (strlen(table->name) == length && !strncmp(table->name, symbol, length)) return table;
    return NULL;
}

static void *real_address(const WrappedFunction *function) { return *(void **)function->real; }

// The page keeps what its segment may do, and stays writable.
static void overwrite_word(const Elf *elf, uintptr_t base, uint64_t address, uint64_t value) {
    int protection = PROT_READ | PROT_WRITE;
    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        Elf64_Phdr segment;
        uint64_t at = elf->header.e_phoff + i * sizeof segment;
        if (!bytes_hold(elf->bytes, at, sizeof segment)) break;
        memcpy(&segment, elf->bytes.data + at, sizeof segment);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz &&
            segment.p_flags & PF_X)
            protection |= PROT_EXEC;
    }
    uint64_t *word = (uint64_t *)(base + address);
    size_t page = (size_t)getpagesize();
    if (mprotect((char *)word - (uintptr_t)word % page, page, protection) == 0) *word = value;
}

// Only the first copy of a library in a process, since each function has one place for its address.
static void wrap_if_compiler(const Elf *elf, uintptr_t base, const WrappedFunction *table) {
    ElfSection section;
    if (real_address(table) || !elf_find_section(elf, ".dynsym", &section)) return;
    ElfSymbols symbols = elf_symbols(elf, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        const WrappedFunction *function = symbol.defined && symbol.type == STT_FUNC
                                              ? wrapped_function_named(table, symbol.name)
                                              : NULL;
        if (!function) continue;
        any_is_wrapped = true;
        *(uintptr_t *)function->real = base + symbol.address;
        if (function->wrapper)
            overwrite_word(elf, base,
                           section.address + i * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value),
                           (uintptr_t)function->wrapper - base);
    }
}

static void bind_again(const Elf *elf, uintptr_t base, Bytes relocations) {
    ElfSymbols symbols = elf_symbols(elf, SHT_DYNSYM);
    for (size_t at = 0; bytes_hold(relocations, at, sizeof(Elf64_Rela)); at += sizeof(Elf64_Rela)) {
        uint64_t number =
            ELF64_R_SYM(bytes_number(relocations, at + offsetof(Elf64_Rela, r_info), 8));
        if (!number || number >= symbols.count) continue;
        ElfSymbol symbol = elf_symbol(&symbols, number);
        for (size_t i = 0; !symbol.defined && i < COUNT_OF(compilers); i++) {
            const WrappedFunction *function = wrapped_function_named(compilers[i], symbol.name);
            if (function && function->wrapper && real_address(function))
                overwrite_word(elf, base, bytes_number(relocations, at, 8),
                               (uintptr_t)function->wrapper);
        }
    }
}

void compilers_examine_file(const Elf *elf, uintptr_t base) {
    for (size_t i = 0; i < COUNT_OF(compilers); i++) wrap_if_compiler(elf, base, compilers[i]);
    for (size_t i = 0; any_is_wrapped && i < elf->section_count; i++) {
        ElfSection section = elf_section(elf, i);
        if (section.type == SHT_RELA && section.flags & SHF_ALLOC)
            bind_again(elf, base, section.data);
    }
}
