// cuBLAS's routines on vectors: AXPY, SCAL, DOT and NRM2.
#include "cuda/blas/blas_api.h"

#define VECTOR_ROUTINE(symbol, name, routine, Int, parameters, ...) \
    BLAS_ROUTINE(symbol, name, routine, (Int n, BLAS_UNWRAPPED parameters), .n = n, __VA_ARGS__)

#define RESULT_OF(its_type) .c.pointer = result, .c.type = (its_type)

#define AXPY(Int, wide, name, type)                                                   \
    VECTOR_ROUTINE(name##_v2##wide, name, blas_axpy, Int,                             \
                   (const void *alpha, PLAIN(Int, a), PLAIN(Int, b)), .alpha = alpha, \
                   GIVEN(a, type), GIVEN(b, type), .scalars = (type), .compute = (type))

IN_BOTH_WIDTHS(AXPY, cublasSaxpy, CUDA_R_32F);
IN_BOTH_WIDTHS(AXPY, cublasDaxpy, CUDA_R_64F);
IN_BOTH_WIDTHS(AXPY, cublasCaxpy, CUDA_C_32F);
IN_BOTH_WIDTHS(AXPY, cublasZaxpy, CUDA_C_64F);

#define SCAL(Int, wide, name, type, alpha_type)                                               \
    VECTOR_ROUTINE(name##_v2##wide, name, blas_scal, Int, (const void *alpha, PLAIN(Int, a)), \
                   .alpha = alpha, GIVEN(a, type), .scalars = (alpha_type), .compute = (type))

IN_BOTH_WIDTHS(SCAL, cublasSscal, CUDA_R_32F, CUDA_R_32F);
IN_BOTH_WIDTHS(SCAL, cublasDscal, CUDA_R_64F, CUDA_R_64F);
IN_BOTH_WIDTHS(SCAL, cublasCscal, CUDA_C_32F, CUDA_C_32F);
IN_BOTH_WIDTHS(SCAL, cublasZscal, CUDA_C_64F, CUDA_C_64F);
IN_BOTH_WIDTHS(SCAL, cublasCsscal, CUDA_C_32F, CUDA_R_32F);
IN_BOTH_WIDTHS(SCAL, cublasZdscal, CUDA_C_64F, CUDA_R_64F);

#define DOT(Int, wide, name, type, op)                                                           \
    VECTOR_ROUTINE(name##_v2##wide, name, blas_dot, Int,                                         \
                   (PLAIN(Int, a), PLAIN(Int, b), void *result), GIVEN(a, type), GIVEN(b, type), \
                   .a.operation = (op), RESULT_OF(type), .compute = (type))

IN_BOTH_WIDTHS(DOT, cublasSdot, CUDA_R_32F, BLAS_AS_STORED);
IN_BOTH_WIDTHS(DOT, cublasDdot, CUDA_R_64F, BLAS_AS_STORED);
IN_BOTH_WIDTHS(DOT, cublasCdotu, CUDA_C_32F, BLAS_AS_STORED);
IN_BOTH_WIDTHS(DOT, cublasCdotc, CUDA_C_32F, BLAS_CONJUGATED);
IN_BOTH_WIDTHS(DOT, cublasZdotu, CUDA_C_64F, BLAS_AS_STORED);
IN_BOTH_WIDTHS(DOT, cublasZdotc, CUDA_C_64F, BLAS_CONJUGATED);

#define NRM2(Int, wide, name, type, real)                                                \
    VECTOR_ROUTINE(name##_v2##wide, name, blas_nrm2, Int, (PLAIN(Int, a), void *result), \
                   GIVEN(a, type), RESULT_OF(real), .compute = (real))

IN_BOTH_WIDTHS(NRM2, cublasSnrm2, CUDA_R_32F, CUDA_R_32F);
IN_BOTH_WIDTHS(NRM2, cublasDnrm2, CUDA_R_64F, CUDA_R_64F);
IN_BOTH_WIDTHS(NRM2, cublasScnrm2, CUDA_C_32F, CUDA_R_32F);
IN_BOTH_WIDTHS(NRM2, cublasDznrm2, CUDA_C_64F, CUDA_R_64F);

// ---- Of any type ----

#define AXPY_EX(Int, wide, name)                                                                   \
    VECTOR_ROUTINE(                                                                                \
        name##wide, name, blas_axpy, Int,                                                          \
        (const void *alpha, cudaDataType alpha_type, TYPED(Int, a), TYPED(Int, b), int execution), \
        .alpha = alpha, GIVEN(a, a_type), GIVEN(b, b_type), .scalars = alpha_type,                 \
        .compute = execution)
#define SCAL_EX(Int, wide, name)                                                               \
    VECTOR_ROUTINE(name##wide, name, blas_scal, Int,                                           \
                   (const void *alpha, cudaDataType alpha_type, TYPED(Int, a), int execution), \
                   .alpha = alpha, GIVEN(a, a_type), .scalars = alpha_type, .compute = execution)
#define DOT_EX(Int, wide, name, op)                                                                \
    VECTOR_ROUTINE(name##wide, name, blas_dot, Int,                                                \
                   (TYPED(Int, a), TYPED(Int, b), void *result, cudaDataType type, int execution), \
                   GIVEN(a, a_type), GIVEN(b, b_type), .a.operation = (op), RESULT_OF(type),       \
                   .compute = execution)
#define NRM2_EX(Int, wide, name)                                                    \
    VECTOR_ROUTINE(name##wide, name, blas_nrm2, Int,                                \
                   (TYPED(Int, a), void *result, cudaDataType type, int execution), \
                   GIVEN(a, a_type), RESULT_OF(type), .compute = execution)

IN_BOTH_WIDTHS(AXPY_EX, cublasAxpyEx);
IN_BOTH_WIDTHS(SCAL_EX, cublasScalEx);
IN_BOTH_WIDTHS(DOT_EX, cublasDotEx, BLAS_AS_STORED);
IN_BOTH_WIDTHS(DOT_EX, cublasDotcEx, BLAS_CONJUGATED);
IN_BOTH_WIDTHS(NRM2_EX, cublasNrm2Ex);
