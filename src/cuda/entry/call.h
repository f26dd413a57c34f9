// How an entry point is defined. It holds the device's lock from call_begin to call_end, turns its
// arguments into the device's terms, and leaves the rest to the device.
#pragma once

#include <stdlib.h>

#include "cuda/entry/export.h"
#include "cuda/entry/thread.h"
#include "device/handle.h"
#include "device/platform.h"

// call_end follows every call_begin, even one that failed.
Status call_begin(const char *name, unsigned flags, const void *return_address);
cudaError_t call_end(Status status);
// For cuInit.
void call_initialise_driver(void);

// Defines `symbol`, recorded as `name`, whose result is the expression that ends the arguments.
#define ENTRY_POINT(symbol, name, flags, parameters, ...)                                        \
    EXPORT cudaError_t symbol parameters {                                                       \
        return call_end(call_begin(#name, flags, __builtin_return_address(0)) ?: (__VA_ARGS__)); \
    }                                                                                            \
    _Static_assert(1, "takes a semicolon")

// These give an expression a variable: `queue`, the stream that a handle means, which fails if
// there is none; and `work`, for it to describe.
#define IN_STREAM(stream, ...)                         \
    ({                                                 \
        Queue *queue;                                  \
        thread_queue(stream, &queue) ?: (__VA_ARGS__); \
    })
#define WITH_WORK(...)   \
    ({                   \
        DeviceWork work; \
        __VA_ARGS__;     \
    })

// Fails for want of a place for a result.
#define NEEDS_PLACE(place) ((place) ? STATUS_OK : IS_NULL("the place for the result"))
// Stores a result for the caller, or fails in that way.
#define PUT(place, ...) \
    ((place) ? (*(place) = (__VA_ARGS__), STATUS_OK) : IS_NULL("the place for the result"))
// Fails with no more reason than that an argument is invalid.
#define REQUIRE(condition) ((condition) ? STATUS_OK : FAILED(cudaErrorInvalidValue))
