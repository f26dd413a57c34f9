// Reads and writes the elements of cuBLAS's matrices, of any type, as doubles. A complex element is
// two of those.
#pragma once

#include <stddef.h>

#include "device/objects/blas_work.h"

typedef struct {
    const char *name; // "CUDA_R_16F"; NULL if cuBLAS has no such type here
    int bytes, parts;
    cudaDataType part;
} ElementType;

ElementType element_type(cudaDataType type);

// A matrix in the host's memory, from its element (0, 0).
typedef struct {
    const BlasMatrix *shape;
    uint8_t *first;
} MatrixView;

uint8_t *element_at(MatrixView matrix, int64_t row, int64_t column);

// These two go down a column. Storing rounds to the nearest, and wraps an integer.
void elements_load(MatrixView matrix, int64_t row, int64_t column, int64_t count, double *to);
void elements_store(MatrixView matrix, int64_t row, int64_t column, int64_t count,
                    const double *from);

double complex element_load_scalar(cudaDataType type, const void *from);

// sums = alpha sums + beta others, for elements of so many parts. `others` may be NULL.
void elements_combine(double complex alpha, double *sums, double complex beta, const double *others,
                      int64_t count, int parts);
