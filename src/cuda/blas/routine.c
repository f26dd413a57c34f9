// What goes round each of cuBLAS's routines.
#include "cuda/blas/blas_api.h"
#include "device/blas/openblas.h"

// A result for the host is fetched by a call of its own, as a card's profile shows it too.
int blas_call_routine(const char *name, const void *return_address, const BlasHandle *handle,
                      BlasRoutine *routine, const BlasArguments *arguments) {
    const unsigned flags = CALL_OF_LIBRARY | CALL_NEEDS_CONTEXT;
    BlasAnswer answer = {0};
    Queue *queue = NULL;
    Status status = call_begin(name, flags, return_address);
    if (!status && (routine == blas_gemm || routine == blas_gemv)) status = openblas_open();
    status = status ?: BLAS_CHECK_HANDLE() ?: thread_queue(handle->stream, &queue);
    cudaError_t code = call_end(
        status ?: blas_submit(thread_caller(), handle, queue, routine, arguments, &answer));
    if (!answer.room) return blas_status_of(code);
    (void)call_begin("cudaMemcpy", flags, return_address); // the room is in use, whatever it says
    return blas_status_of(call_end(blas_fetch_answer(thread_caller(), queue, answer)));
}
