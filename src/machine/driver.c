// The CUDA driver, opened at run time.
#include "machine/driver.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/vec.h"
#include "machine/driver_library.h"
#include "machine/system.h"

// A very old driver lacks some functions.
#define CALL(name, ...) (driver.name ? driver.name(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)

static GpuStatus status_with_reason(GpuStatus status, Error *why, const char *reason) {
    error_set(why, "%s", reason);
    return status;
}

static GpuStatus explain_no_device(Error *why) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!system_access(R_OK | W_OK, "/dev/nvidiactl") && errno == EACCES)
        return status_with_reason(GPU_NO_PERMISSION, why, "this user may not open /dev/nvidiactl");
    if (!visible) return status_with_reason(GPU_NO_DEVICE, why, "the NVIDIA driver finds no GPU");
    error_set(why, "CUDA_VISIBLE_DEVICES=\"%.200s\" hides every GPU", visible);
    return GPU_HIDDEN;
}

static GpuStatus explain_driver_result(CUresult result, Error *why) {
    const char *text = NULL;
    switch (result) {
    case CUDA_SUCCESS: return GPU_USABLE;
    case CUDA_ERROR_STUB_LIBRARY:
        return status_with_reason(GPU_STUB_DRIVER, why,
                                  "libcuda.so.1 is the toolkit's stub, not a driver");
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE: return explain_no_device(why);
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return status_with_reason(GPU_DRIVER_MISMATCH, why,
                                  "libcuda.so.1 does not match the kernel's driver");
    default:
        if (CALL(cuGetErrorString, result, &text) != CUDA_SUCCESS) text = NULL;
        error_set(why, "the driver does not start: %s (error %d)", text ? text : "unknown", result);
        return GPU_DRIVER_FAILED;
    }
}

GpuStatus driver_open(int *version, Error *why) {
    *version = UNKNOWN(int);
    if (!driver_library_open()) {
        const char *cause = dlerror();
        if (strstr(cause, "libcuda.so.1: cannot open shared object file"))
            return status_with_reason(GPU_NO_DRIVER, why, "no NVIDIA driver is installed");
        error_set(why, "the driver does not load: %s", cause);
        return GPU_DRIVER_FAILED;
    }
    CUresult result = CALL(cuDriverGetVersion, version);
    if (result != CUDA_SUCCESS) *version = UNKNOWN(int);
    return explain_driver_result(result, why);
}

// The driver starts threads, which must not take the signals that are meant for this one.
static CUresult start_driver(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    CUresult result = CALL(cuInit, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

// The driver marks a MIG instance only in its name, as in "NVIDIA H100 80GB HBM3 MIG 3g.40gb".
static void format_uuid(char *text, const CUuuid *uuid, const char *name) {
    text += sprintf(text, "%s", strstr(name, " MIG ") ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (uint8_t)uuid->bytes[i]);
    }
}

static Gpu describe_device(int ordinal) {
    Gpu gpu = {.ordinal = ordinal};
    CUdevice device = ordinal;
    CUuuid uuid;
    size_t memory = 0;
    CALL(cuDeviceGet, &device, ordinal);
    CALL(cuDeviceGetName, gpu.name, sizeof gpu.name - 1, device);
    CALL(cuDeviceTotalMem_v2, &memory, device);
    CALL(cuDeviceGetPCIBusId, gpu.bus_id, sizeof gpu.bus_id - 1, device);
    if (CALL(cuDeviceGetUuid_v2, &uuid, device) == CUDA_SUCCESS)
        format_uuid(gpu.uuid, &uuid, gpu.name);
    for (char *c = gpu.bus_id; *c; c++) *c = (char)tolower((unsigned char)*c);
    gpu.memory_bytes = memory ? (int64_t)memory : UNKNOWN(int64_t);
    gpu.major = driver_attribute(&gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    gpu.minor = driver_attribute(&gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    gpu.compute_mode = driver_attribute(&gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
    return gpu;
}

GpuStatus driver_gpus(Gpu **gpus, Error *why) {
    int version, count = 0, prohibited = 0;
    GpuStatus status = driver_open(&version, why);
    if (status == GPU_USABLE) status = explain_driver_result(start_driver(), why);
    if (status == GPU_USABLE) status = explain_driver_result(CALL(cuDeviceGetCount, &count), why);
    if (status != GPU_USABLE) return status;
    if (!count) return explain_no_device(why);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        arrput(*gpus, describe_device(ordinal));
        prohibited += arrlast(*gpus).compute_mode == COMPUTE_PROHIBITED;
    }
    if (prohibited < count) return GPU_USABLE;
    return status_with_reason(GPU_PROHIBITED, why, "the GPU's compute mode is \"prohibited\"");
}

int driver_attribute(const Gpu *gpu, int attribute) {
    CUdevice device;
    int value;
    bool known = CALL(cuDeviceGet, &device, gpu->ordinal) == CUDA_SUCCESS &&
                 CALL(cuDeviceGetAttribute, &value, attribute, device) == CUDA_SUCCESS;
    return known ? value : UNKNOWN(int);
}

const char *compute_mode_name(int mode) {
    switch (mode) {
    case COMPUTE_DEFAULT: return "default";
    case COMPUTE_PROHIBITED: return "prohibited";
    case COMPUTE_EXCLUSIVE: return "exclusive process";
    default: return NULL;
    }
}

const char *compute_mode_meaning(int mode) {
    switch (mode) {
    case COMPUTE_DEFAULT: return "any number of processes may use it at once";
    case COMPUTE_PROHIBITED: return "no process may use it";
    case COMPUTE_EXCLUSIVE: return "one process may use it; a second fails with \"device busy\"";
    default: return NULL;
    }
}

VersionName cuda_version_name(int version) {
    VersionName name;
    snprintf(name.text, sizeof name.text, "%d.%d", version / 1000, version % 1000 / 10);
    return name;
}
