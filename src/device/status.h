// The result of every function of the device that can fail: success, or CUDA's code and the reason.
//
// Success is NULL, so `first() ?: second()` does the second only if the first succeeded. A failure
// is immutable and lasts as long as the process: nobody frees one. Making one needs the lock.
#pragma once

#include <stdbool.h>

// Types only. The prototypes differ between CUDA 12 and 13, and one library serves both.
#include <driver_types.h>

#include "base/error.h"

typedef struct {
    cudaError_t code; // the runtime's, which are the driver's numbers too wherever both have one
    // A clause with the numbers, and no address, so that repeats read alike; or NULL.
    const char *reason;
    const char *fix;  // a constant sentence that starts in lower case, or NULL
    bool is_our_lack; // the program is not at fault, and a notice has said what the device lacks
} StatusDetail;

typedef const StatusDetail *Status;
#define STATUS_OK ((Status)0)

static inline cudaError_t status_code(Status status) { return status ? status->code : cudaSuccess; }

#define NEVER_OK __attribute__((returns_nonnull, cold))
NEVER_OK Status status_with_code(cudaError_t code);
NEVER_OK Status status_with_reason(cudaError_t code, const char *fix, const char *format, ...)
    PRINTF_LIKE(3);
// The same failure under another code. Success stays success.
Status status_recoded(Status status, cudaError_t code);
// For a failure whose notice the caller has given.
NEVER_OK Status status_for_our_lack(cudaError_t code);
// Tells the user, once for each text, what the software device does not support.
NEVER_OK Status status_unsupported(const char *format, ...) PRINTF_LIKE(1);

#define FAILED(code) status_with_code(code)
#define FAIL(code, fix, ...) status_with_reason(code, fix, __VA_ARGS__)
#define INVALID(...) FAIL(cudaErrorInvalidValue, __VA_ARGS__)
#define IS_NULL(what) INVALID(NULL, what " is a null pointer")
#define BAD_FLAGS(flags) \
    INVALID(NULL, "the flags 0x%x are not valid for this call", (unsigned)(flags))
#define UNKNOWN_ENUM(what, value) INVALID(NULL, "%d is not " what, (int)(value))

// Returns a failure to the caller.
#define TRY(...)                         \
    do {                                 \
        Status failure_ = (__VA_ARGS__); \
        if (failure_) return failure_;   \
    } while (0)
