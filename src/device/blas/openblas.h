// OpenBLAS, which multiplies the tiles of a product.
#pragma once

#include <library_types.h>
#include <stdint.h>

#include "device/status.h"

// Loads it the first time, for which it gives up the lock. A failure has given its notice.
Status openblas_open(void);

// Its columns are `pitch` elements apart or, if it is transposed, its rows are.
typedef struct {
    const void *elements;
    int64_t pitch;
    bool is_transposed;
} TileFactor;

// sums += a b, in floats or doubles, real or complex. The sums are m by n, with no gaps. It runs on
// the calling thread alone, and needs no lock.
void openblas_add_product(cudaDataType type, int64_t m, int64_t n, int64_t k, TileFactor a,
                          TileFactor b, void *sums);
