// cuBLAS's routines: each checks its arguments as cuBLAS does, and describes its work.
#pragma once

#include "device/calls/streams.h"

typedef struct {
    cudaStream_t stream;
    // The values of cuBLAS's enumerations.
    int pointer_mode, atomics_mode, math_mode, sm_count_target;
} BlasHandle;

// A matrix or a vector, as a call gives it.
typedef struct {
    const void *pointer;
    cudaDataType type;
    int64_t pitch; // the leading dimension, or the increment
    int operation; // a cublasOperation_t
    int64_t stride;
    bool is_list; // of a pointer for each batch
} BlasArgument;

enum { BLAS_AS_STORED, BLAS_TRANSPOSED, BLAS_CONJUGATED };

// A call uses those that its routine has. A and B are also x and y, and C is the result.
typedef struct {
    int64_t m, n, k, batches;
    const void *alpha, *beta;
    BlasArgument a, b, c;
    cudaDataType scalars;
    int compute;   // a cublasComputeType_t for a product; else the type of execution
    int algorithm; // a cublasGemmAlgo_t
} BlasArguments;

// The work's name is set. If there is nothing to do, its result stays empty.
typedef Status BlasRoutine(const BlasHandle *handle, const BlasArguments *call, BlasWork *work);
BlasRoutine blas_gemm, blas_gemv, blas_geam, blas_axpy, blas_scal, blas_dot, blas_nrm2;

// A result for the host, which the work leaves in device memory.
typedef struct {
    SoftAllocation *room; // NULL if there is none
    DeviceWork copy;
} BlasAnswer;

// If it gives an answer, blas_fetch_answer follows, which waits for it.
Status blas_submit(DeviceCaller *caller, const BlasHandle *handle, Queue *queue,
                   BlasRoutine *routine, const BlasArguments *call, BlasAnswer *answer);
Status blas_fetch_answer(DeviceCaller *caller, Queue *queue, BlasAnswer answer);
