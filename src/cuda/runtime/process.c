// The functions about the process and the thread: errors, versions, and the profiler's switch.
#include "cuda/entry/process.h"

#include "cuda/entry/unchecked.h"
#include "cuda/runtime/api.h"

static Status get_last_error(bool clear) {
    cudaError_t code = this_thread.last_error;
    if (clear) this_thread.last_error = cudaSuccess;
    if (code && platform.checking) unchecked_note_seen(code);
    return code ? FAILED(code) : STATUS_OK;
}

ENTRY_POINT(cudaGetLastError, cudaGetLastError, CALL_KEEPS_LAST_ERROR, (void),
            get_last_error(true));
ENTRY_POINT(cudaPeekAtLastError, cudaPeekAtLastError, CALL_KEEPS_LAST_ERROR, (void),
            get_last_error(false));

API(cudaProfilerStart, (void), (process_set_recording(true), STATUS_OK));
API(cudaProfilerStop, (void), (process_set_recording(false), STATUS_OK));

// The newest versions whose interface this library has.
QUERY_API(cudaDriverGetVersion, (int *version), PUT(version, 13000));
QUERY_API(cudaRuntimeGetVersion, (int *version), PUT(version, 13000));
CUDA12_ENTRY_POINT(cudaRuntimeGetVersion, cudaRuntimeGetVersion, 0, (int *version),
                   PUT(version, 12060));
