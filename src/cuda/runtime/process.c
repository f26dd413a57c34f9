// The functions about the process and the thread: errors, versions, and the profiler's switch.
#include "cuda/entry/process.h"

#include "cuda/common/api.h"
#include "cuda/entry/unchecked.h"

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

BOTH(cudaProfilerStart, cuProfilerStart, (void), (process_set_recording(true), STATUS_OK));
BOTH(cudaProfilerStop, cuProfilerStop, (void), (process_set_recording(false), STATUS_OK));

QUERY_API(cudaDriverGetVersion, (int *version), PUT(version, DRIVER_VERSION));
DRIVER_ENTRY_POINT(cuDriverGetVersion, PLUMBING, (int *version), PUT(version, DRIVER_VERSION));
// Packages ask as they are imported, and a script may set CUDA_VISIBLE_DEVICES after that.
ENTRY_POINT(cudaRuntimeGetVersion, cudaRuntimeGetVersion, CALL_STARTS_NOTHING, (int *version),
            PUT(version, DRIVER_VERSION));
CUDA12_ENTRY_POINT(cudaRuntimeGetVersion, cudaRuntimeGetVersion, CALL_STARTS_NOTHING,
                   (int *version), PUT(version, 12060));
