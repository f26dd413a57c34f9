// The driver's description of a copy of rows and slices.
#pragma once

#include "cuda/common/copy.h"

Status driver_copy_volume(const CUDA_MEMCPY3D *copy, DeviceWork *work);

// Defines a function and its Async form, which also takes a stream.
#define DRIVER_COPY_API(name, async_name, parameters, ...)                        \
    DRIVER_BLOCKING_API(name, parameters, SUBMIT_COPY(NULL, false, __VA_ARGS__)); \
    DRIVER_STREAM_API(async_name, COPY_PARAMETERS parameters,                     \
                      SUBMIT_COPY(stream, true, __VA_ARGS__))
