// cuBLAS's routines on matrices: GEMM in all its forms, GEMV and GEAM.
#include "cuda/blas/blas_api.h"
#include "device/blas/precision.h"

#define GEMM_ROUTINE(symbol, name, Int, parameters, ...)                                         \
    BLAS_ROUTINE(                                                                                \
        symbol, name, blas_gemm,                                                                 \
        (int op_a, int op_b, Int m, Int n, Int k, const void *alpha, BLAS_UNWRAPPED parameters), \
        .m = m, .n = n, .k = k, .alpha = alpha, .beta = beta, .a.operation = op_a,               \
        .b.operation = op_b, __VA_ARGS__)

#define STRIDE(x) long long x##_stride
#define ALL_OF(its_type) GIVEN(a, its_type), GIVEN(b, its_type), GIVEN(c, its_type)
#define ALL_TYPED GIVEN(a, a_type), GIVEN(b, b_type), GIVEN(c, c_type)
#define LISTED .a.is_list = true, .b.is_list = true, .c.is_list = true, .batches = batches
#define STRIDED .a.stride = a_stride, .b.stride = b_stride, .c.stride = c_stride, .batches = batches

#define GEMMS(Int, wide, letter, version, type, computed)                                       \
    GEMM_ROUTINE(cublas##letter##gemm##version##wide, cublas##letter##gemm, Int,                \
                 (PLAIN(Int, a), PLAIN(Int, b), const void *beta, PLAIN(Int, c)), ALL_OF(type), \
                 .compute = (computed), .batches = 1);                                          \
    GEMM_ROUTINE(cublas##letter##gemmBatched##wide, cublas##letter##gemmBatched, Int,           \
                 (PLAIN(Int, a), PLAIN(Int, b), const void *beta, PLAIN(Int, c), Int batches),  \
                 ALL_OF(type), .compute = (computed), LISTED);                                  \
    GEMM_ROUTINE(cublas##letter##gemmStridedBatched##wide, cublas##letter##gemmStridedBatched,  \
                 Int,                                                                           \
                 (PLAIN(Int, a), STRIDE(a), PLAIN(Int, b), STRIDE(b), const void *beta,         \
                  PLAIN(Int, c), STRIDE(c), Int batches),                                       \
                 ALL_OF(type), .compute = (computed), STRIDED)

IN_BOTH_WIDTHS(GEMMS, S, _v2, CUDA_R_32F, COMPUTE_32F);
IN_BOTH_WIDTHS(GEMMS, D, _v2, CUDA_R_64F, COMPUTE_64F);
IN_BOTH_WIDTHS(GEMMS, C, _v2, CUDA_C_32F, COMPUTE_32F);
IN_BOTH_WIDTHS(GEMMS, Z, _v2, CUDA_C_64F, COMPUTE_64F);
IN_BOTH_WIDTHS(GEMMS, H, , CUDA_R_16F, COMPUTE_16F);

#define GEMM_IN_FLOATS(Int, wide, name)                                                      \
    GEMM_ROUTINE(name##wide, name, Int,                                                      \
                 (TYPED(Int, a), TYPED(Int, b), const void *beta, TYPED(Int, c)), ALL_TYPED, \
                 .compute = COMPUTE_32F, .batches = 1)

IN_BOTH_WIDTHS(GEMM_IN_FLOATS, cublasSgemmEx);
IN_BOTH_WIDTHS(GEMM_IN_FLOATS, cublasCgemmEx);

#define GEMMS_OF_ANY_TYPE(Int, wide, name)                                                    \
    GEMM_ROUTINE(name##Ex##wide, name##Ex, Int,                                               \
                 (TYPED(Int, a), TYPED(Int, b), const void *beta, TYPED(Int, c), int compute, \
                  int algorithm),                                                             \
                 ALL_TYPED, .compute = compute, .algorithm = algorithm, .batches = 1);        \
    GEMM_ROUTINE(name##BatchedEx##wide, name##BatchedEx, Int,                                 \
                 (TYPED(Int, a), TYPED(Int, b), const void *beta, TYPED(Int, c), Int batches, \
                  int compute, int algorithm),                                                \
                 ALL_TYPED, .compute = compute, .algorithm = algorithm, LISTED);              \
    GEMM_ROUTINE(name##StridedBatchedEx##wide, name##StridedBatchedEx, Int,                   \
                 (TYPED(Int, a), STRIDE(a), TYPED(Int, b), STRIDE(b), const void *beta,       \
                  TYPED(Int, c), STRIDE(c), Int batches, int compute, int algorithm),         \
                 ALL_TYPED, .compute = compute, .algorithm = algorithm, STRIDED)

IN_BOTH_WIDTHS(GEMMS_OF_ANY_TYPE, cublasGemm);

#define GEMV_AND_GEAM(Int, wide, letter, type)                                                     \
    BLAS_ROUTINE(cublas##letter##gemv_v2##wide, cublas##letter##gemv, blas_gemv,                   \
                 (int op_a, Int m, Int n, const void *alpha, PLAIN(Int, a), PLAIN(Int, b),         \
                  const void *beta, PLAIN(Int, c)),                                                \
                 .m = m, .n = n, .alpha = alpha, .beta = beta, .a.operation = op_a, ALL_OF(type)); \
    BLAS_ROUTINE(cublas##letter##geam##wide, cublas##letter##geam, blas_geam,                      \
                 (int op_a, int op_b, Int m, Int n, const void *alpha, PLAIN(Int, a),              \
                  const void *beta, PLAIN(Int, b), PLAIN(Int, c)),                                 \
                 .m = m, .n = n, .alpha = alpha, .beta = beta, .a.operation = op_a,                \
                 .b.operation = op_b, ALL_OF(type))

IN_BOTH_WIDTHS(GEMV_AND_GEAM, S, CUDA_R_32F);
IN_BOTH_WIDTHS(GEMV_AND_GEAM, D, CUDA_R_64F);
IN_BOTH_WIDTHS(GEMV_AND_GEAM, C, CUDA_C_32F);
IN_BOTH_WIDTHS(GEMV_AND_GEAM, Z, CUDA_C_64F);
