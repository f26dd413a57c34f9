// Compiles a kernel, and keeps that out of the trace.
#include "collector/kernels/own_kernel.h"

#include "collector/activity.h"

CUfunction own_kernel_load(const char *ptx, const char *symbol) {
    int64_t start = cupti_now();
    CUmodule module;
    CUfunction kernel = NULL;
    if (driver.cuModuleLoadData(&module, ptx) == CUDA_SUCCESS)
        driver.cuModuleGetFunction(&kernel, module, symbol);
    activity_ignore_loading(start, cupti_now());
    return kernel;
}
