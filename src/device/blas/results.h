// cuBLAS's statuses, as the codes of a Status.
#pragma once

#include "device/status.h"
#include "record/record.h"

#define BLAS_RESULT(status) ((cudaError_t)(BLAS_RESULT_BASE + (status)))
#define BLAS_NOT_INITIALIZED BLAS_RESULT(1)
#define BLAS_INVALID_VALUE BLAS_RESULT(7)
#define BLAS_MAPPING_ERROR BLAS_RESULT(11)
#define BLAS_EXECUTION_FAILED BLAS_RESULT(13)
#define BLAS_INTERNAL_ERROR BLAS_RESULT(14)
#define BLAS_NOT_SUPPORTED BLAS_RESULT(15)

#define BLAS_INVALID(...) FAIL(BLAS_INVALID_VALUE, __VA_ARGS__)
