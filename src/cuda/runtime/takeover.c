// Takes the place of a CUDA runtime that is linked statically, as nvcc does by default, and of
// NVIDIA's libraries. No preloaded library can override a local symbol, or what dlsym finds in one
// file, so each function gets a jump to ours written over its start, before any constructor of its
// file runs.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"
#include "binary/program.h"
#include "binary/stripped_runtime.h"
#include "binary/vendor.h"
#include "cuda/compilers/compilers.h"
#include "cuda/entry/ending.h"
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "cuda/entry/vendor_refusal.h"
#include "device/caller.h"
#include "device/notice.h"
#include "device/platform.h"

typedef struct {
    uint8_t *function;
    void *replacement;
} Patch;

static struct link_map *file_holding(const void *address) {
    Dl_info info;
    struct link_map *file = NULL;
    return dladdr1(address, &info, (void **)&file, RTLD_DL_LINKMAP) ? file : NULL;
}

static void *own_library(void) {
    static void *self;
    if (!self) self = dlopen(file_holding(&platform)->l_name, RTLD_LAZY | RTLD_NOLOAD);
    return self;
}

// This library's function of that name.
static void *replacement_for(const char *name, StaticRuntime version) {
    if (!text_starts_with(name, "cuda") && !text_starts_with(name, "__cuda")) return NULL;
    void *function =
        version == STATIC_RUNTIME_12 ? dlvsym(own_library(), name, "libcudart.so.12") : NULL;
    return function ? function : dlsym(own_library(), name);
}

static NamedAddress *functions_in_symbol_table(const Elf *elf) {
    NamedAddress *functions = NULL;
    ElfSymbols symbols = elf_symbols(elf, SHT_SYMTAB);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        if (symbol.defined && symbol.type == STT_FUNC)
            arrput(functions, ((NamedAddress){symbol.name, symbol.address}));
    }
    return functions;
}

static Patch *plan_patches(const Elf *elf, uintptr_t base) {
    StaticRuntime version = program_static_runtime(elf);
    NamedAddress *functions =
        version ? functions_in_symbol_table(elf) : stripped_runtime_functions(elf);
    arreach(function, functions) {
        if (!strcmp(function->name, "cudaGetDeviceProperties_v2")) version = STATIC_RUNTIME_12;
    }
    Patch *patches = NULL;
    arreach(function, functions) {
        Patch patch = {pointer_to(base + function->address),
                       replacement_for(function->name, version)};
        if (patch.replacement) arrput(patches, patch);
    }
    arrfree(functions);
    return patches;
}

// The runtime's functions are 16 bytes apart at least, and its calls pass nothing in rax.
static bool apply_patches(const Patch *patches, Error *error) {
#ifdef __x86_64__
    uint8_t jump[] = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0}; // movabs rax; jmp rax
    uintptr_t first = UINTPTR_MAX, end = 0;
    arreach(patch, patches) {
        uintptr_t address = address_of(patch->function);
        if (address < first) first = address;
        if (address + sizeof jump > end) end = address + sizeof jump;
    }
    first -= first % (uintptr_t)getpagesize();
    if (mprotect(pointer_to(first), end - first, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return error_errno(error, "its code cannot be changed");
    arreach(patch, patches) {
        memcpy(jump + 2, &patch->replacement, sizeof patch->replacement);
        memcpy(patch->function, jump, sizeof jump);
    }
    mprotect(pointer_to(first), end - first, PROT_READ | PROT_EXEC);
    return true;
#else
    return (void)patches, error_set(error, "that works only on x86-64");
#endif
}

static bool take_over_static_runtime(const Elf *elf, const char *path, uintptr_t base,
                                     Error *error) {
    if (vendor_library_is(elf)) return true; // its own runtime is never reached
    if (!program_can_run(elf, path, error)) return false;
    Patch *patches = plan_patches(elf, base);
    bool applied = !patches || apply_patches(patches, error);
    arrfree(patches);
    return applied || error_prefix(error,
                                   "Rebuild %s with -cudart shared, since the software device "
                                   "cannot take the place of its static runtime",
                                   path);
}

// A short function is followed by padding if it is aligned, unless it ends its section.
static bool has_room_for_jump(const Elf *elf, const ElfSymbol *function) {
    enum { JUMP_BYTES = 12, USUAL_ALIGNMENT = 16 };
    ElfSection code = elf_section(elf, function->section);
    return function->size >= JUMP_BYTES ||
           (function->address % USUAL_ALIGNMENT == 0 &&
            function->address + JUMP_BYTES <= code.address + code.size);
}

// This library has all of cuBLAS's public functions. Another with such a name is the user's, unless
// the file is cuBLAS itself.
static bool take_over_vendor_functions(const Elf *elf, const char *path, uintptr_t base,
                                       Error *error) {
    ElfSymbol *functions = vendor_functions_within(elf);
    Patch *patches = NULL;
    arreach(function, functions) {
        if (!has_room_for_jump(elf, function)) continue;
        bool is_blas = text_starts_with(function->name, "cublas");
        void *ours = is_blas ? dlsym(own_library(), function->name) : NULL;
        if (!ours && (!is_blas || vendor_library_is(elf)))
            ours = vendor_refusal_for(function->name);
        if (ours) arrput(patches, ((Patch){pointer_to(base + function->address), ours}));
    }
    bool applied = !patches || apply_patches(patches, error);
    arrfree(patches);
    arrfree(functions);
    return applied ||
           error_prefix(error,
                        "The software device cannot take the place of NVIDIA's functions in %s",
                        path);
}

// One message is enough: a library that cannot run brings others that cannot either.
static void report_unusable_file(const Error *error) {
    static bool refused;
    process_enter_to_record();
    if (!refused) notice_once(NOTICE_ERROR, "%s", error->message);
    refused = true;
    process_leave();
}

static void examine_loaded_file(const char *path, const char *name, uintptr_t base) {
    int saved_errno = errno;
    Error error;
    Bytes bytes;
    Elf elf;
    if (file_map(path, &bytes, &error)) {
        bool is_elf = elf_open(&elf, bytes, &error);
        if (is_elf) compilers_examine_file(&elf, base);
        if (is_elf && !(take_over_static_runtime(&elf, name, base, &error) &&
                        take_over_vendor_functions(&elf, name, base, &error)))
            report_unusable_file(&error);
        file_unmap(&bytes);
    }
    errno = saved_errno;
}

__attribute__((constructor)) static void examine_program_on_load(void) {
    ending_watch_exit();
    examine_loaded_file("/proc/self/exe", program_invocation_name, _r_debug.r_map->l_addr);
}

// The start-up code of every shared library calls this hook of gprof's, if anything defines it,
// ahead of the library's constructors. A sanitizer's own libraries would call it too early.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
EXPORT void __gmon_start__(void) {
    const struct link_map *file = file_holding(__builtin_return_address(0));
    if (file && *file->l_name && file != file_holding(&platform))
        examine_loaded_file(file->l_name, file->l_name, file->l_addr);
}
#endif
