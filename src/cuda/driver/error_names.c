// The driver's names and texts for errors. These need no cuInit, and are not recorded.
#include "cuda/entry/error_names.h"

#include "base/memory.h"
#include "cuda/common/api.h"

static const struct {
    CUresult code;
    const char *name;
} errors[] = {
#define DRIVER_ERROR(name) {name, #name},
#include "driver_errors.h"
};

// Those that cudaGetErrorString lacks, by number since an older cuda.h lacks some names.
static const struct {
    unsigned code;
    const char *text;
} texts[] = {
    {5, "profiler disabled while using external profiling tool"},
    {6, "profiler not initialized: call cudaProfilerInitialize()"},
    {7, "profiler already started"},
    {8, "profiler already stopped"},
    {34, "CUDA driver is a stub library"},
    {36, "API call is not supported in the installed CUDA driver"},
    {102, "device doesn't have valid Grid license"},
    {202, "context already current"},
    {206, "unmapping of buffer object failed"},
    {207, "array is mapped"},
    {208, "resource already mapped"},
    {210, "resource already acquired"},
    {211, "resource not mapped"},
    {212, "resource not mapped as array"},
    {213, "resource not mapped as pointer"},
    {214, "uncorrectable ECC error encountered"},
    {216, "exclusive-thread device already in use by a different thread"},
    {219, "invalid OpenGL or DirectX context"},
    {220, "uncorrectable NVLink error detected during the execution"},
    {221, "PTX JIT compiler library not found"},
    {223, "PTX JIT compilation was disabled"},
    {224, "the provided execution affinity is not supported"},
    {225, "the provided PTX contains unsupported call to cudaDeviceSynchronize"},
    {226, "Invalid access of peer GPU memory over nvlink or a hardware error"},
    {300, "device kernel image is invalid"},
    {302, "shared object symbol not found"},
    {303, "shared object initialization failed"},
    {402, "attempted introspection would be semantically lossy"},
    {703, "launch uses incompatible texturing mode"},
    {711, "peer mapping resources exhausted"},
    {721, "tensor memory not completely freed"},
    {802, "system not yet initialized"},
    {803, "system has unsupported display driver / cuda driver combination"},
    {804, "forward compatibility was attempted on non supported HW"},
    {805, "MPS client failed to connect to the MPS control daemon or the MPS server"},
    {806, "the remote procedural call between the MPS server and the MPS client failed"},
    {807, "MPS server is not ready to accept new MPS client requests"},
    {808, "the hardware resources required to create MPS client have been exhausted"},
    {809, "the hardware resources required to support device connections have been exhausted"},
    {810, "the MPS client has been terminated by the server"},
    {811, "is using CUDA Dynamic Parallelism, but the current configuration, like MPS, does not "
          "support it"},
    {812, "unsupported interaction between different versions of CUDA Dynamic Parallelism"},
    {909, "wait operation timed out"},
    {911, "an async error has occured in external entity outside of CUDA"},
    {913, "the function handle is not loaded when calling an API that requires a loaded function"},
    {914, "one or more resources passed in are not valid resource types for the operation"},
    {915, "one or more resources are insufficient or non-applicable for the operation"},
    {916, "an error happened during the key rotation sequence"},
};

static const char *text_of_driver_error(CUresult code) {
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].code == code) return texts[i].text;
    return cudaGetErrorString((cudaError_t)code);
}

static CUresult describe_driver_error(CUresult code, const char **text, bool by_name) {
    if (!text) return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == code) *text = by_name ? errors[i].name : text_of_driver_error(code);
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuGetErrorName(CUresult error, const char **pStr) {
    return describe_driver_error(error, pStr, true);
}

EXPORT CUresult cuGetErrorString(CUresult error, const char **pStr) {
    return describe_driver_error(error, pStr, false);
}
