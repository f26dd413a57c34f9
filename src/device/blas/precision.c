// The types that cuBLAS's routines take together.
#include "device/blas/precision.h"

#include "base/memory.h"
#include "device/blas/elements.h"
#include "device/blas/results.h"
#include "device/platform.h"

#define TYPES_FIX "choose types from the table for this function in cuBLAS's manual."

static const struct {
    int compute;
    cudaDataType in, out, scalars;
    BlasArithmetic arithmetic;
} products[] = {{COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, BLAS_FP16_SUMS},
                {COMPUTE_32I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, BLAS_INT8},
                {COMPUTE_32F, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, BLAS_FP16},
                {COMPUTE_32F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, BLAS_FP16},
                {COMPUTE_32F, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, BLAS_BF16},
                {COMPUTE_32F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, BLAS_BF16},
                {COMPUTE_32F, CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, BLAS_INT8},
                {COMPUTE_32F, CUDA_C_8I, CUDA_C_32F, CUDA_C_32F, BLAS_FP32},
                {COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, BLAS_FP32},
                {COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, BLAS_FP32},
                {COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, BLAS_FP64},
                {COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, BLAS_FP64}};

// 0 if it is none.
static int plain_compute_type(int compute) {
    switch (compute) {
    case CUDA_R_16F:
    case COMPUTE_16F ... COMPUTE_16F + 1: return COMPUTE_16F;
    case CUDA_R_32I:
    case COMPUTE_32I ... COMPUTE_32I + 1: return COMPUTE_32I;
    case CUDA_R_32F:
    case CUDA_C_32F:
    case COMPUTE_32F ... COMPUTE_32F + 1:
    case COMPUTE_32F_FAST_16F ... COMPUTE_32F_FAST_16BF:
    case COMPUTE_32F_FAST_TF32 ... COMPUTE_32F_EMULATED: return COMPUTE_32F;
    case CUDA_R_64F:
    case CUDA_C_64F:
    case COMPUTE_64F ... COMPUTE_64F + 1:
    case COMPUTE_64F_EMULATED: return COMPUTE_64F;
    default: return 0;
    }
}

// A card that has TF32 uses it wherever any narrower type is allowed.
static BlasArithmetic arithmetic_for_floats(int compute, int math) {
    enum { TENSOR_OP_MATH = 1, TF32_TENSOR_OP_MATH = 3, MATH_MODE_BITS = 15 };
    int mode = compute == COMPUTE_32F + 1 ? 0 : math & MATH_MODE_BITS;
    bool allows_halves = compute == COMPUTE_32F_FAST_16F || mode == TENSOR_OP_MATH;
    if (model_sm_number(platform.model) < 80) return allows_halves ? BLAS_FP16 : BLAS_FP32;
    return allows_halves || compute == COMPUTE_32F_FAST_16BF || compute == COMPUTE_32F_FAST_TF32 ||
                   mode == TF32_TENSOR_OP_MATH
               ? BLAS_TF32
               : BLAS_FP32;
}

static const char *name_of_data_type(cudaDataType type) {
    return element_type(type).name ?: "another type";
}

Status blas_choose_arithmetic(BlasWork *work, int compute, int math, cudaDataType *scalars) {
    enum { DATA_TYPES = 34 };
    for (const BlasMatrix *matrix = work->operands; matrix <= &work->operands[BLAS_C]; matrix++)
        if ((unsigned)matrix->type >= DATA_TYPES)
            return BLAS_INVALID("check the order of the arguments.",
                                "the type of %s is %d, which is not a cudaDataType", matrix->name,
                                (int)matrix->type);
    cudaDataType a = work->operands[BLAS_A].type, b = work->operands[BLAS_B].type,
                 c = work->operands[BLAS_C].type;
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        if (products[i].compute != plain_compute_type(compute) || products[i].in != a || b != a ||
            products[i].out != c)
            continue;
        work->arithmetic = element_type(a).part == CUDA_R_32F ? arithmetic_for_floats(compute, math)
                                                              : products[i].arithmetic;
        *scalars = products[i].scalars;
        return STATUS_OK;
    }
    return FAIL(BLAS_NOT_SUPPORTED, TYPES_FIX,
                "cuBLAS does not multiply %s by %s into %s with the compute type %d",
                name_of_data_type(a), name_of_data_type(b), name_of_data_type(c), compute);
}

cudaDataType blas_execution_type(cudaDataType type) {
    return type == CUDA_R_16F || type == CUDA_R_16BF ? CUDA_R_32F : type;
}

Status blas_check_vector_type(cudaDataType vector, const char *name, cudaDataType given,
                              cudaDataType wanted) {
    ElementType type = element_type(vector);
    if (!type.name || type.part == CUDA_R_8I || type.part == CUDA_R_32I)
        return FAIL(BLAS_NOT_SUPPORTED, TYPES_FIX, "this function takes no vector of %s",
                    name_of_data_type(vector));
    if (given == wanted) return STATUS_OK;
    return FAIL(BLAS_NOT_SUPPORTED, TYPES_FIX, "with x of %s, %s must be %s, and is %s", type.name,
                name, name_of_data_type(wanted), name_of_data_type(given));
}
