// Loads a private copy of OpenBLAS.
//
// The program may have its own, as NumPy does, so ours goes into a namespace of its own, with its
// own C library. There it is given an environment in which it starts no threads.
#include "device/blas/openblas.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/phrase.h"
#include "device/blas/results.h"
#include "device/notice.h"
#include "device/platform.h"

#define OPENBLAS_VARIABLE "WARPSIGHT_SOFT_OPENBLAS"

// Sizes are passed as 64 bits, which also suits a build that reads 32.
#define GEMM_FUNCTION(Scalar)                                                         \
    void (*)(int, int, int, int64_t, int64_t, int64_t, Scalar, const void *, int64_t, \
             const void *, int64_t, Scalar, void *, int64_t)

static const char GEMM_LETTERS[] = "sdcz";
static void *gemms[sizeof GEMM_LETTERS - 1];
static Phrase failure;

// The wheels of NumPy and SciPy rename them.
static bool find_gemms(void *library) {
    static const char *const prefixes[] = {"", "scipy_"}, *const suffixes[] = {"", "64_"};
    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(gemms); i++) {
        gemms[i] = NULL;
        for (int form = 0; form < 4 && !gemms[i]; form++)
            gemms[i] = dlsym(library, phrase_printf("%scblas_%cgemm%s", prefixes[form / 2],
                                                    GEMM_LETTERS[i], suffixes[form % 2])
                                          .text);
        found += gemms[i] != NULL;
    }
    return found == COUNT_OF(gemms);
}

static int copy_path_if_openblas(struct dl_phdr_info *file, size_t size, void *path) {
    (void)size;
    return strstr(basename(file->dlpi_name), "openblas") &&
           snprintf(path, PATH_MAX, "%s", file->dlpi_name);
}

static void load_private_openblas(void) {
    static char *environment[] = {"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", NULL};
    const char *chosen = getenv(OPENBLAS_VARIABLE);
    if (chosen && !*chosen) chosen = NULL;
    Lmid_t space;
    void *libc = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_NOW), *library = NULL;
    if (libc && dlinfo(libc, RTLD_DI_LMID, &space) == 0) {
        *(char ***)dlsym(libc, "environ") = environment;
        library = dlmopen(space, chosen ?: "libopenblas.so.0", RTLD_NOW);
        char programs[PATH_MAX];
        if (!library && !chosen && dl_iterate_phdr(copy_path_if_openblas, programs))
            library = dlmopen(space, programs, RTLD_NOW);
    }
    if (!library || !find_gemms(library))
        failure = phrase_printf("%s", dlerror() ?: "it has no GEMM");
}

Status openblas_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static bool was_tried;
    if (!was_tried) {
        // A library's constructor may be waiting for our lock, while it holds the loader's.
        pthread_mutex_unlock(&device_lock);
        pthread_once(&once, load_private_openblas);
        pthread_mutex_lock(&device_lock);
        was_tried = true;
    }
    if (!*failure.text) return STATUS_OK;
    notice_once(NOTICE_ERROR,
                "cuBLAS's matrix products need OpenBLAS on the software device, and it could not "
                "be loaded (%s). Install it (on Debian and Ubuntu: apt-get install libopenblas0), "
                "or give its path in " OPENBLAS_VARIABLE ".",
                failure.text);
    return status_for_our_lack(BLAS_NOT_SUPPORTED);
}

void openblas_add_product(cudaDataType type, int64_t m, int64_t n, int64_t k, TileFactor a,
                          TileFactor b, void *sums) {
    enum { COLUMN_MAJOR = 102, AS_STORED = 111 }; // and then transposed
#define CALL_GEMM(index, Scalar, one)                                                            \
    ((GEMM_FUNCTION(Scalar))gemms[index])(COLUMN_MAJOR, AS_STORED + a.is_transposed,             \
                                          AS_STORED + b.is_transposed, m, n, k, one, a.elements, \
                                          a.pitch, b.elements, b.pitch, one, sums, m)
    static const float float_one[2] = {1};
    static const double double_one[2] = {1};
    switch (type) {
    case CUDA_R_32F: CALL_GEMM(0, float, 1); break;
    case CUDA_R_64F: CALL_GEMM(1, double, 1); break;
    case CUDA_C_32F: CALL_GEMM(2, const void *, float_one); break;
    default: CALL_GEMM(3, const void *, double_one);
    }
}
