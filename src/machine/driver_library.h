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

// Those for launching a kernel again and for capturing it, which CUDA 12.0 has.
#define DRIVER_ANALYSIS_FUNCTIONS(X) \
    X(cuFuncGetAttribute)            \
    X(cuFuncGetModule)               \
    X(cuKernelGetFunction)           \
    X(cuLaunchKernelEx)              \
    X(cuMemAlloc)                    \
    X(cuMemFree)                     \
    X(cuMemGetAddressRange)          \
    X(cuMemGetInfo)                  \
    X(cuMemcpyAsync)                 \
    X(cuMemcpyDtoHAsync)             \
    X(cuModuleGetGlobal)             \
    X(cuStreamQuery)                 \
    X(cuStreamSynchronize)           \
    X(cuThreadExchangeStreamCaptureMode)

// Those for taking a graph apart, which CUDA 12.3 has.
#define DRIVER_GRAPH_FUNCTIONS(X)    \
    X(cuFuncGetName)                 \
    X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphClone)                  \
    X(cuGraphDestroy)                \
    X(cuGraphGetEdges_v2)            \
    X(cuGraphGetNodes)               \
    X(cuGraphKernelNodeGetAttribute) \
    X(cuGraphKernelNodeGetParams)    \
    X(cuGraphKernelNodeSetParams)    \
    X(cuGraphMemcpyNodeGetParams)    \
    X(cuGraphMemsetNodeGetParams)    \
    X(cuGraphNodeFindInClone)        \
    X(cuGraphNodeGetType)            \
    X(cuMemcpy3DAsync)               \
    X(cuMemsetD2D16Async)            \
    X(cuMemsetD2D32Async)            \
    X(cuMemsetD2D8Async)

#define DRIVER_FUNCTIONS(X)       \
    DRIVER_PROFILING_FUNCTIONS(X) \
    DRIVER_ANALYSIS_FUNCTIONS(X)  \
    DRIVER_GRAPH_FUNCTIONS(X)     \
    X(cuDeviceGet)                \
    X(cuDeviceGetUuid_v2)         \
    X(cuFuncGetParamInfo)         \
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
// Whether it has the two further lists.
bool driver_can_analyse(void);
bool driver_can_list_graphs(void);
