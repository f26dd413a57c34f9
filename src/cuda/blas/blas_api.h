// The forms that cuBLAS's functions take. Its own header is not needed to build them.
#pragma once

#include "cuda/entry/call.h"
#include "device/blas/results.h"
#include "device/calls/blas.h"

// The cublasStatus_t for a call that ended so.
static inline int blas_status_of(cudaError_t code) {
    if (code == cudaErrorNoDevice || code == cudaErrorInitializationError)
        code = BLAS_NOT_INITIALIZED;
    return code ? (int)((int)code > BLAS_RESULT_BASE ? code : BLAS_EXECUTION_FAILED) -
                      BLAS_RESULT_BASE
                : 0;
}

// As ENTRY_POINT.
#define BLAS_ENTRY_POINT(symbol, name, flags, parameters, ...)                                 \
    EXPORT int symbol parameters {                                                             \
        return blas_status_of(                                                                 \
            call_end(call_begin(#name, CALL_OF_LIBRARY | (flags), __builtin_return_address(0)) \
                         ?: (__VA_ARGS__)));                                                   \
    }                                                                                          \
    _Static_assert(1, "takes a semicolon")

#define BLAS_CHECK_HANDLE() status_recoded(handle_check(handle, HANDLE_BLAS), BLAS_NOT_INITIALIZED)
#define BLAS_UNWRAPPED(...) __VA_ARGS__

int blas_call_routine(const char *name, const void *return_address, const BlasHandle *handle,
                      BlasRoutine *routine, const BlasArguments *arguments);

// A routine, whose parameters follow the handle, and whose BlasArguments end the macro's.
#define BLAS_ROUTINE(symbol, name, routine, parameters, ...)                          \
    EXPORT int symbol(const BlasHandle *handle, BLAS_UNWRAPPED parameters) {          \
        return blas_call_routine(#name, __builtin_return_address(0), handle, routine, \
                                 &(BlasArguments){__VA_ARGS__});                      \
    }                                                                                 \
    _Static_assert(1, "takes a semicolon")

// Most functions have a twin whose sizes have 64 bits.
#define IN_BOTH_WIDTHS(define, ...) \
    define(int, , __VA_ARGS__);     \
    define(int64_t, _64, __VA_ARGS__)

// A matrix or a vector among a routine's parameters, and then among its BlasArguments.
#define PLAIN(Int, x) const void *x, Int x##_pitch
#define TYPED(Int, x) const void *x, cudaDataType x##_type, Int x##_pitch
#define GIVEN(x, its_type) .x.pointer = (x), .x.type = (its_type), .x.pitch = x##_pitch
