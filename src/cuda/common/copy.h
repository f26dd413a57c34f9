// The forms in which the API describes a copy.
#pragma once

#include "cuda/common/api.h"
#include "device/objects/transfer.h"

Status copy_linear(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction,
                   DeviceWork *work);
Status copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                      enum cudaMemcpyKind direction, DeviceWork *work);
Status copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                        enum cudaMemcpyKind direction, DeviceWork *work);
// One of `array` and `pitched` is set. Widths and `at.x` are in bytes. `role` names it in messages.
Status copy_describe_volume_end(cudaArray_const_t array, struct cudaPitchedPtr pitched,
                                struct cudaPos at, struct cudaExtent extent, CopyEnd *end,
                                const char *role);
Status copy_volume(const struct cudaMemcpy3DParms *copy, DeviceWork *work);

// `async` is whether the function has that in its name.
Status copy_submit(const DeviceWork *work, cudaStream_t stream, bool async);

// Each takes an expression that describes `work`.
#define SUBMIT_COPY(stream, async, ...) \
    WITH_WORK((__VA_ARGS__) ?: copy_submit(&work, stream, async))
// A blocking copy between devices is ordered with the work of both.
#define SUBMIT_PEER_COPY(...) \
    (queues_wait_everywhere(thread_caller()), SUBMIT_COPY(NULL, false, __VA_ARGS__))
// Defines a copy function and its Async form, which also takes a stream.
#define COPY_PARAMETERS(...) (__VA_ARGS__, cudaStream_t stream)
#define COPY_API(name, async_name, parameters, ...)                        \
    BLOCKING_API(name, parameters, SUBMIT_COPY(NULL, false, __VA_ARGS__)); \
    STREAM_API(async_name, COPY_PARAMETERS parameters, SUBMIT_COPY(stream, true, __VA_ARGS__))
