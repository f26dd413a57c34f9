// Which types cuBLAS's routines take together, and in what they then compute.
#pragma once

#include "device/objects/blas_work.h"
#include "device/status.h"

// The values of cublasComputeType_t. Each of the first four has a pedantic twin after it.
enum {
    COMPUTE_16F = 64,
    COMPUTE_32F = 68,
    COMPUTE_64F = 70,
    COMPUTE_32I = 72,
    COMPUTE_32F_FAST_16F = 74,
    COMPUTE_32F_FAST_16BF,
    COMPUTE_32F_FAST_TF32 = 77,
    COMPUTE_32F_EMULATED,
    COMPUTE_64F_EMULATED,
};

// Sets the arithmetic of a product whose matrices have their types, and gives the type of its
// scalars. `compute` may be a cudaDataType, as before cuBLAS 11. `math` is a cublasMath_t.
Status blas_choose_arithmetic(BlasWork *work, int compute, int math, cudaDataType *scalars);

// In which the routines on vectors compute: floats for halves, and else the type itself.
cudaDataType blas_execution_type(cudaDataType type);
// Fails unless the vector routines take `vector`, and `given` is the type `wanted` for it.
Status blas_check_vector_type(cudaDataType vector, const char *name, cudaDataType given,
                              cudaDataType wanted);
