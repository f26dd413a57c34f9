// cuBLAS's handles, with their streams and modes.
#include "cuda/blas/blas_api.h"
#include "device/calls/contexts.h"

// These work after a fault too.
#define HANDLE_API(symbol, name, parameters, ...)                                       \
    BLAS_ENTRY_POINT(symbol, name, 0, (BlasHandle * handle, BLAS_UNWRAPPED parameters), \
                     BLAS_CHECK_HANDLE() ?: (__VA_ARGS__))
#define SETTING_API(setting, version, Type, member, is_valid)                   \
    HANDLE_API(cublasGet##setting##version, cublasGet##setting, (Type * place), \
               status_recoded(PUT(place, handle->member), BLAS_INVALID_VALUE)); \
    HANDLE_API(cublasSet##setting##version, cublasSet##setting, (Type value),   \
               (is_valid)                                                       \
                   ? (handle->member = value, STATUS_OK)                        \
                   : BLAS_INVALID(NULL, "%d is not a valid " #setting, (int)(intptr_t)value))

SETTING_API(Stream, _v2, cudaStream_t, stream, true);
SETTING_API(PointerMode, _v2, int, pointer_mode, (unsigned)value <= 1);
SETTING_API(AtomicsMode, , int, atomics_mode, (unsigned)value <= 1);
SETTING_API(MathMode, , int, math_mode, true);
SETTING_API(SmCountTarget, , int, sm_count_target, value >= 0);

// No routine here needs one.
HANDLE_API(cublasSetWorkspace_v2, cublasSetWorkspace, (void *workspace, size_t bytes),
           (void)workspace, (void)bytes, STATUS_OK);

BLAS_ENTRY_POINT(cublasCreate_v2, cublasCreate, CALL_NEEDS_CONTEXT, (BlasHandle * *place),
                 status_recoded(PUT(place, handle_new(HANDLE_BLAS, sizeof **place)),
                                BLAS_INVALID_VALUE));

// cuBLAS frees its workspace, and so waits for the device. A fault is left for a later call.
static Status destroy_blas_handle(BlasHandle *handle) {
    handle_forget(handle);
    free(handle);
    if (thread_context()->active) (void)context_synchronize(thread_caller(), thread_context());
    return STATUS_OK;
}

BLAS_ENTRY_POINT(cublasDestroy_v2, cublasDestroy, 0, (BlasHandle * handle),
                 BLAS_CHECK_HANDLE() ?: destroy_blas_handle(handle));
