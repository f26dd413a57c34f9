// The arithmetic of cuBLAS's operations. It needs no lock, and gives the same bits on any number of
// cores.
#pragma once

#include "device/blas/elements.h"

// Work whose memory has been found.
typedef struct {
    const BlasWork *work;
    double complex alpha, beta;
    // For each batch, where the element (0, 0) is. NULL for an operand that is not used.
    uint8_t **firsts[BLAS_OPERANDS];
    bool reads_c;
} BlasJob;

static inline MatrixView blas_job_matrix(const BlasJob *job, BlasOperand operand, int64_t batch) {
    return (MatrixView){&job->work->operands[operand],
                        job->firsts[operand] ? job->firsts[operand][batch] : NULL};
}

// Needs openblas_open.
void blas_compute_product(const BlasJob *job);
void blas_compute_sum(const BlasJob *job);
// A dot product or a norm.
void blas_compute_reduction(const BlasJob *job);
