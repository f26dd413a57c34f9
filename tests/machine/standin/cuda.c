// A stand-in for libcuda.so.1 that lists devices, and can run nothing.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "facts.h"
#include "gpu/model.h"

static int visible[64], visible_count;

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = (int)fact_number(MACHINE, "cuda_version");
    return *driverVersion < 0 ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags) {
    (void)Flags;
    if (fact_number(MACHINE, "init_error") > 0) return fact_number(MACHINE, "init_error");
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    long count = fact_number(MACHINE, "count");
    for (visible_count = 0; visible_count < count; visible_count++) {
        char *end = NULL;
        long index = list ? strtol(list, &end, 10) : visible_count;
        if ((list && end == list) || index < 0 || index >= count) break;
        visible[visible_count] = (int)index;
        if (list) list = end + (*end == ',');
    }
    return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_SYSTEM_NOT_READY ? "system not yet initialized" : "unknown error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) { return *count = visible_count, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }

static const GpuModel *model_of(CUdevice device) {
    Error unused;
    return model_find(fact_text(visible[device], "model").text, &unused);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, len, "%s", fact_text(visible[dev], "name").text);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev) {
    snprintf(pciBusId, len, "%s", fact_text(visible[dev], "bus_id").text);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    memset(uuid, 0xa0 + visible[dev], sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice dev) {
    return *bytes = model_memory_bytes(model_of(dev)), CUDA_SUCCESS;
}

// The fact attributeN overrides the model's; a negative one is unknown to this driver.
CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    char name[32];
    snprintf(name, sizeof name, "attribute%d", attrib);
    bool overridden = *fact_text(visible[dev], name).text;
    *pi =
        overridden ? (int)fact_number(visible[dev], name) : model_attribute(model_of(dev), attrib);
    return *pi < 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

// What the collector looks up.
CUresult cuCtxPushCurrent(CUcontext ctx) { return (void)ctx, CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuCtxPopCurrent(CUcontext *pctx) { return (void)pctx, CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuCtxSynchronize(void) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    return (void)hStream, *captureStatus = CU_STREAM_CAPTURE_STATUS_NONE, CUDA_SUCCESS;
}

// Low addresses are pageable memory.
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
    (void)numAttributes, (void)attributes;
    *(unsigned *)*data = ptr >> 40 ? CU_MEMORYTYPE_DEVICE : 0;
    return CUDA_SUCCESS;
}

int module_loads;
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return (void)module, (void)image, module_loads++, CUDA_ERROR_NOT_SUPPORTED;
}

// With no module, the collector calls neither of these.
#define REFUSED(function)                                 \
    CUresult refused_##function(void) __asm__(#function); \
    CUresult refused_##function(void) { return CUDA_ERROR_NOT_SUPPORTED; }
REFUSED(cuModuleGetFunction)
REFUSED(cuLaunchKernel)
