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

static CUresult describe_driver_error(CUresult code, const char **text, bool by_name) {
    if (!text) return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == code)
            *text = by_name ? errors[i].name : cudaGetErrorString((cudaError_t)code);
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuGetErrorName(CUresult code, const char **name) {
    return describe_driver_error(code, name, true);
}

EXPORT CUresult cuGetErrorString(CUresult code, const char **text) {
    return describe_driver_error(code, text, false);
}
