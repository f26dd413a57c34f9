// What cuBLAS and cuBLASLt say of themselves: versions, and the names of statuses.
#include <dlfcn.h>

#include "cuda/blas/blas_api.h"
#include "cuda/entry/error_names.h"

// As 130100, for the major version that the program has loaded.
static int blas_version(void) {
    void *older = dlopen("libcublas.so.12", RTLD_LAZY | RTLD_NOLOAD);
    if (older) dlclose(older);
    return older ? 120900 : 130100;
}

EXPORT int cublasGetVersion_v2(const BlasHandle *handle, int *version) {
    (void)handle;
    return version ? (*version = blas_version(), 0) : blas_status_of(BLAS_INVALID_VALUE);
}

EXPORT int cublasGetProperty(libraryPropertyType property, int *value) {
    if (!value || (unsigned)property > PATCH_LEVEL) return blas_status_of(BLAS_INVALID_VALUE);
    int version = blas_version(), parts[] = {version / 10000, version / 100 % 100, version % 100};
    *value = parts[property];
    return 0;
}

EXPORT size_t cublasGetCudartVersion(void) { return (size_t)blas_version() / 10000 * 1000; }

static const char *words_for_blas_status(int status, const char *(*words)(cudaError_t)) {
    enum { STATUSES = 100 };
    cudaError_t code = BLAS_RESULT((unsigned)status < STATUSES ? status : STATUSES);
    return words(code) == words(BLAS_RESULT(STATUSES)) ? "unrecognized status" : words(code);
}

EXPORT const char *cublasGetStatusName(int status) {
    return words_for_blas_status(status, cudaGetErrorName);
}

EXPORT const char *cublasGetStatusString(int status) {
    return words_for_blas_status(status, cudaGetErrorString);
}

EXPORT size_t cublasLtGetVersion(void) { return (size_t)blas_version(); }

#define SAME_IN_LT(name) \
    EXPORT __typeof__(cublas##name) cublasLt##name __attribute__((alias("cublas" #name)))
SAME_IN_LT(GetProperty);
SAME_IN_LT(GetCudartVersion);
SAME_IN_LT(GetStatusName);
SAME_IN_LT(GetStatusString);
