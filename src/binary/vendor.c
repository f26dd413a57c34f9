// Recognises NVIDIA's libraries by the names of their functions.
#include "binary/vendor.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/phrase.h"
#include "base/text.h"
#include "base/vec.h"

static const VendorLibrary libraries[] = {
    {"cuBLASLt", "cublasLt", "cublasLt", "cublasLtCreate", 15},
    {"cuBLAS", "cublas", "cublas", "cublasCreate_v2", 15},
    {"cuDNN", "cudnn", "cudnn", "cudnnCreate", 3000},
    {"cuFFT", "cufft", "cufft", "cufftDestroy", 16},
    {"cuFile", "cuFile", "cufile", "cuFileDriverOpen", 5007},
    {"cuRAND", "curand", "curand", "curandDestroyGenerator", 204},
    {"cuSOLVER", "cusolver", "cusolver", "cusolverDnCreate", 9},
    {"cuSPARSE", "cusparse", "cusparse", "cusparseCreate", 10},
    {"cuTENSOR", "cutensor", "cutensor", "cutensorCreate", 15},
    {"NCCL", "nccl", "nccl", "ncclCommDestroy", 5},
    {"nvJPEG", "nvjpeg", "nvjpeg", "nvjpegCreateSimple", 9},
    {"NVSHMEM", "nvshmem", "nvshmem", "nvshmemx_hostlib_init_attr", 3},
};

const VendorLibrary *vendor_library_of(const char *function) {
    for (const VendorLibrary *each = libraries; each < libraries + COUNT_OF(libraries); each++)
        if (text_starts_with(function, each->prefix) &&
            isupper((unsigned char)function[strlen(each->prefix)]))
            return each;
    return NULL;
}

// Such as libcudnn_ops.so.9 and libcusolverMg.so.12.
static bool is_soname_of(const char *soname, const VendorLibrary *library) {
    return fnmatch(phrase_printf("lib%s*.so.[0-9]*", library->link_name).text, soname, 0) == 0;
}

// A bit for each library.
static unsigned libraries_by_soname(const Elf *elf) {
    const char *soname = elf_soname(elf);
    unsigned found = 0;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        found |= (unsigned)is_soname_of(soname, &libraries[i]) << i;
    return found;
}

bool vendor_library_is(const Elf *elf) { return libraries_by_soname(elf); }

static bool only_informs(const char *function) {
    static const char *const words[] = {"Version",        "GetProperty",  "GetErrorName",
                                        "GetErrorString", "GetLastError", "GetStatus"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(function, words[i]) && !text_starts_with(function, "cublas")) return true;
    return false;
}

// A compiler's own names for parts of a function have dots.
static const VendorLibrary *library_defining(ElfSymbol symbol) {
    if (!symbol.defined || symbol.type != STT_FUNC) return NULL;
    const VendorLibrary *library = vendor_library_of(symbol.name);
    return library && !strchr(symbol.name, '.') ? library : NULL;
}

ElfSymbol *vendor_functions_within(const Elf *elf) {
    unsigned within = libraries_by_soname(elf);
    ElfSymbols symbols = elf_symbols(elf, within ? SHT_DYNSYM : SHT_SYMTAB);
    if (!symbols.count) symbols = elf_symbols(elf, SHT_DYNSYM);
    ElfSymbol *functions = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        const VendorLibrary *library = library_defining(symbol);
        if (!library) continue;
        if (strcmp(symbol.name, library->telltale) == 0) within |= 1U << (library - libraries);
        if (!only_informs(symbol.name)) arrput(functions, symbol);
    }
    // Users name their own functions in the same way.
    for (ptrdiff_t i = arrlen(functions) - 1; i >= 0; i--)
        if (!(within >> (vendor_library_of(functions[i].name) - libraries) & 1))
            arrdelswap(functions, i);
    return functions;
}
