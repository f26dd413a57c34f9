// What a call of cuBLAS asks of the device. Every routine is one of four operations on matrices.
#pragma once

#include <complex.h>
#include <library_types.h>
#include <stdbool.h>
#include <stdint.h>

// A vector is a matrix of one column, and a scalar one of one element. A transposed matrix has its
// sizes and steps exchanged. One that the work does not use has no rows.
typedef struct {
    const char *name; // of the argument
    uint64_t address; // as given: of its lowest element or, with `is_list`, of an array of those
    cudaDataType type;
    int64_t rows, columns;
    // In elements. A vector whose `row_step` is negative starts at its highest element.
    int64_t row_step, column_step, batch_step;
    bool is_conjugated, is_list;
} BlasMatrix;

typedef enum {
    BLAS_PRODUCT, // C = alpha A B + beta C
    BLAS_SUM,     // C = alpha A + beta B
    BLAS_DOT,     // C = the sum of the products of A's and B's elements
    BLAS_NORM,    // C = the length of A
} BlasOperation;

// What a product multiplies in. Sums are of floats, but for the last three.
typedef enum {
    BLAS_FP32,
    BLAS_TF32,
    BLAS_FP16,
    BLAS_BF16,
    BLAS_FP16_SUMS,
    BLAS_INT8,
    BLAS_FP64,
} BlasArithmetic;

typedef enum { BLAS_A, BLAS_B, BLAS_C, BLAS_ALPHA, BLAS_BETA, BLAS_OPERANDS } BlasOperand;

typedef struct {
    char name[64]; // as a kernel
    BlasOperation operation;
    BlasArithmetic arithmetic;
    BlasMatrix operands[BLAS_OPERANDS];
    double complex alpha, beta; // unless they are operands
    int64_t batches;
    bool multiplies_by_zero; // else what a scalar of 0 would multiply is not read
} BlasWork;

static inline bool blas_matrix_is_empty(const BlasMatrix *matrix) {
    return matrix->rows <= 0 || matrix->columns <= 0;
}

static inline BlasMatrix blas_transposed(BlasMatrix matrix) {
    BlasMatrix other = matrix;
    other.rows = matrix.columns, other.row_step = matrix.column_step;
    other.columns = matrix.rows, other.column_step = matrix.row_step;
    return other;
}
