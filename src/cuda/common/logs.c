// Listeners to CUDA's log of errors, as torch has one. They hear nothing: the report gives the
// reason for each failure.
#include "cuda/common/api.h"

static Status accept_listener(void *callback, void **handle) {
    if (handle) *handle = callback;
    return REQUIRE(callback);
}

BOTH_QUERY(cudaLogsRegisterCallback, cuLogsRegisterCallback,
           (void *callback, void *data __attribute__((unused)), void **handle),
           accept_listener(callback, handle));
BOTH_QUERY(cudaLogsUnregisterCallback, cuLogsUnregisterCallback, (void *handle), REQUIRE(handle));
