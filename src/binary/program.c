// Whether the software device can run a program, judged by its ELF file.
#include "binary/program.h"

#include <string.h>

#include "base/text.h"
#include "base/vec.h"

static bool has_symbol(const Elf *elf, uint32_t table, const char *name, bool defined) {
    ElfSymbols symbols = elf_symbols(elf, table);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        if (symbol.defined == defined && strcmp(symbol.name, name) == 0) return true;
    }
    return false;
}

StaticRuntime program_static_runtime(const Elf *elf) {
    if (!has_symbol(elf, SHT_SYMTAB, "__cudaRegisterFatBinary", true)) return STATIC_RUNTIME_NONE;
    if (has_symbol(elf, SHT_SYMTAB, "cudaGetDeviceProperties_v2", true)) return STATIC_RUNTIME_12;
    return has_symbol(elf, SHT_SYMTAB, "cudaThreadSynchronize", true) ? STATIC_RUNTIME_OLD
                                                                      : STATIC_RUNTIME_13;
}

// Whether the file is linked with a library whose soname starts so.
static bool program_needs(const Elf *elf, const char *soname) {
    const char **needed = elf_needed(elf);
    bool found = false;
    arreach(name, needed) found |= text_starts_with(*name, soname);
    arrfree(needed);
    return found;
}

static bool needs_unknown_runtime(const Elf *elf) {
    return program_needs(elf, "libcudart.so.") && !program_needs(elf, "libcudart.so.12") &&
           !program_needs(elf, "libcudart.so.13");
}

bool program_can_run(const Elf *elf, const char *path, Error *error) {
    StaticRuntime linked = program_static_runtime(elf);
    if (linked == STATIC_RUNTIME_OLD || needs_unknown_runtime(elf))
        return error_set(error,
                         "%s was built with a CUDA version that the software device does not know. "
                         "Rebuild it with CUDA 12 or 13.",
                         path);
    ElfSection section;
    if (!linked && elf_find_section(elf, ".nvFatBinSegment", &section) &&
        !has_symbol(elf, SHT_DYNSYM, "__cudaRegisterFatBinary", false))
        return error_set(
            error,
            "%s has a static CUDA runtime and is stripped, so the software device "
            "cannot take the runtime's place. Rebuild it without stripping it, or with "
            "-cudart shared (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared).",
            path);
    if (linked && !elf_find_section(elf, ".dynamic", &section))
        return error_set(error,
                         "%s is linked with -static, so it cannot load the software device. "
                         "Rebuild it without that flag.",
                         path);
    return true;
}
