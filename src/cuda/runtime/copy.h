// The forms in which the API describes a copy.
#pragma once

#include "device/objects/work.h"

Work copy_linear(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction);
Work copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                    enum cudaMemcpyKind direction);
Work copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                      enum cudaMemcpyKind direction);
Work copy_volume(const struct cudaMemcpy3DParms *copy);

// Queues a copy. `async` is whether the function has that in its name; it may wait all the same.
cudaError_t copy_submit(Work work, cudaStream_t stream, bool async);

// Defines a copy function and its Async form, which also takes a stream.
#define COPY_PARAMETERS(...) (__VA_ARGS__, cudaStream_t stream)
#define COPY_API(name, async_name, parameters, ...)                        \
    BLOCKING_API(name, parameters, copy_submit(__VA_ARGS__, NULL, false)); \
    STREAM_API(async_name, COPY_PARAMETERS parameters, copy_submit(__VA_ARGS__, stream, true))
