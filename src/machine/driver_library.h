// The functions of the CUDA driver's library, which is opened at run time.
#pragma once

#include <cuda.h>

#include "base/error.h"

// Those that profiling cannot do without.
#define DRIVER_PROFILING_FUNCTIONS(X) \
    X(cuCtxPopCurrent)                \
    X(cuCtxPushCurrent)               \
    X(cuCtxSynchronize)               \
    X(cuDeviceGetAttribute)           \
    X(cuDeviceGetCount)               \
    X(cuDeviceGetName)                \
    X(cuDeviceGetPCIBusId)            \
    X(cuDeviceTotalMem)               \
    X(cuDriverGetVersion)             \
    X(cuInit)                         \
    X(cuLaunchKernel)                 \
    X(cuModuleGetFunction)            \
    X(cuModuleLoadData)               \
    X(cuPointerGetAttributes)         \
    X(cuStreamIsCapturing)

#define DRIVER_FUNCTIONS(X)       \
    DRIVER_PROFILING_FUNCTIONS(X) \
    X(cuDeviceGet)                \
    X(cuDeviceGetUuid_v2)         \
    X(cuGetErrorString)

#define FUNCTION_POINTER(name) __typeof__(name) *name;
// Gives a function's symbol, once cuda.h's macros have made cuDeviceTotalMem_v2 of
// cuDeviceTotalMem.
#define SYMBOL_OF(name) #name

extern struct DriverLibrary {
    void *library;
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
} driver;

// A function that an old driver lacks stays NULL. If it is false, dlerror() gives the cause.
bool driver_library_open(void);
// The same, but false unless it has all that profiling needs.
bool driver_library_open_for_profiling(Error *error);
