// Recognises NVIDIA's libraries by the names of their functions.
#include "binary/vendor.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const VendorLibrary libraries[] = {
    {"cuBLASLt", "cublasLt", "cublasLt", "cublasLtDestroy"},
    {"cuBLAS", "cublas", "cublas", "cublasDestroy_v2"},
    {"cuDNN", "cudnn", "cudnn", "cudnnDestroy"},
    {"cuFFT", "cufft", "cufft", "cufftDestroy"},
    {"cuRAND", "curand", "curand", "curandDestroyGenerator"},
    {"cuSOLVER", "cusolver", "cusolver", "cusolverDnDestroy"},
    {"cuSPARSE", "cusparse", "cusparse", "cusparseDestroy"},
    {"cuTENSOR", "cutensor", "cutensor", "cutensorDestroy"},
    {"NCCL", "nccl", "nccl", "ncclCommDestroy"},
    {"nvJPEG", "nvjpeg", "nvjpeg", "nvjpegDestroy"},
    {"the CUDA driver API", "cu", "cuda", NULL},
};

const VendorLibrary *vendor_library_of(const char *function) {
    for (const VendorLibrary *each = libraries; each < libraries + COUNT_OF(libraries); each++)
        if (text_starts_with(function, each->prefix) &&
            isupper((unsigned char)function[strlen(each->prefix)]))
            return each;
    return NULL;
}

const VendorLibrary *vendor_library_within(const Elf *elf) {
    ElfSymbols symbols = elf_symbols(elf, SHT_SYMTAB);
    if (!symbols.count) symbols = elf_symbols(elf, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        const VendorLibrary *library = symbol.defined ? vendor_library_of(symbol.name) : NULL;
        if (library && library->telltale && symbol.type == STT_FUNC &&
            strcmp(symbol.name, library->telltale) == 0)
            return library;
    }
    return NULL;
}

bool vendor_refuse(const VendorLibrary *library, const char *user, Error *error) {
    return error_set(error,
                     "%s needs %s, which the software device does not have. Run it on a GPU, or "
                     "move your own kernels into a program that uses only the CUDA runtime.",
                     user, library->name);
}
