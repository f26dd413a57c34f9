// NVML, opened at run time.
#include "machine/nvml.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"

NvmlFunctions nvml_functions;

static bool start_nvml(Error *why) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library) return error_set(why, "no NVIDIA driver is installed (no libnvidia-ml.so.1)");
#define RESOLVE(name, parameters) nvml_functions.name = dlsym(library, #name);
    NVML_FUNCTIONS(RESOLVE)
    nvmlReturn_t result = NVML(nvmlInit_v2, );
    if (result == NVML_SUCCESS) return true;
    const char *(*describe)(nvmlReturn_t) = dlsym(library, "nvmlErrorString");
    return error_set(why, "the driver's management library does not start: %s",
                     describe ? describe(result) : "unknown error");
}

void nvml_format_bus_id(const nvmlPciInfo_t *pci, char bus_id[static 32]) {
    snprintf(bus_id, 32, "%04x:%02x:%02x.0", pci->domain, pci->bus, pci->device);
}

static NvmlGpu identify_gpu(unsigned index, nvmlDevice_t handle) {
    NvmlGpu gpu = {.index = (int)index, .handle = handle};
    if (NVML(nvmlDeviceGetName, handle, gpu.name, sizeof gpu.name - 1)) gpu.name[0] = '\0';
    if (NVML(nvmlDeviceGetUUID, handle, gpu.uuid, sizeof gpu.uuid - 1)) gpu.uuid[0] = '\0';
    return gpu;
}

bool nvml_gpus(NvmlGpu **gpus, Error *why) {
    if (!start_nvml(why)) return false;
    unsigned count = 0;
    if (NVML(nvmlDeviceGetCount_v2, &count) != NVML_SUCCESS || !count)
        return error_set(why, "the NVIDIA driver finds no GPU");
    for (unsigned index = 0; index < count; index++) {
        NvmlGpu gpu = {.index = (int)index};
        nvmlDevice_t handle;
        nvmlPciInfo_t pci;
        if (NVML(nvmlDeviceGetHandleByIndex_v2, index, &handle) == NVML_SUCCESS) {
            gpu = identify_gpu(index, handle);
            if (NVML(nvmlDeviceGetPciInfo_v3, handle, &pci) == NVML_SUCCESS)
                nvml_format_bus_id(&pci, gpu.bus_id);
        }
        arrput(*gpus, gpu);
    }
    return true;
}

const NvmlGpu *nvml_find(const NvmlGpu *gpus, const char *uuid, const char *bus_id) {
    arreach(gpu, gpus) {
        if (*uuid && strcmp(gpu->uuid, uuid) == 0) return gpu;
    }
    arreach(gpu, gpus) {
        if (*bus_id && strcmp(gpu->bus_id, bus_id) == 0) return gpu;
    }
    return NULL;
}

PcieLink nvml_pcie_link(const NvmlGpu *gpu) {
    // What a lane carries once its line code is taken off, by generation from the first.
    static const double lane_rates[] = {250e6, 500e6, 984.6e6, 1969.2e6, 3938.5e6, 7562.5e6};
    PcieLink link = {UNKNOWN(long), UNKNOWN(long), UNKNOWN(long), UNKNOWN(long), UNKNOWN(long)};
    if (!gpu || !gpu->handle) return link;
    link.generation = NVML_AMOUNT(nvmlDeviceGetCurrPcieLinkGeneration, gpu->handle);
    link.lanes = NVML_AMOUNT(nvmlDeviceGetCurrPcieLinkWidth, gpu->handle);
    link.max_generation = NVML_AMOUNT(nvmlDeviceGetMaxPcieLinkGeneration, gpu->handle);
    link.max_lanes = NVML_AMOUNT(nvmlDeviceGetMaxPcieLinkWidth, gpu->handle);
    if ((size_t)(link.max_generation - 1) < COUNT_OF(lane_rates) && link.max_lanes > 0)
        link.bytes_per_second = (long)(lane_rates[link.max_generation - 1] * link.max_lanes);
    return link;
}

MigMode nvml_mig_instances(nvmlDevice_t gpu, NvmlGpu **instances) {
    unsigned current, pending;
    if (!gpu || NVML(nvmlDeviceGetMigMode, gpu, &current, &pending) != NVML_SUCCESS)
        return MIG_UNAVAILABLE;
    if (!current) return MIG_OFF;
    long slots = NVML_AMOUNT(nvmlDeviceGetMaxMigDeviceCount, gpu);
    for (unsigned slot = 0; slot < slots; slot++) {
        nvmlDevice_t instance;
        if (NVML(nvmlDeviceGetMigDeviceHandleByIndex, gpu, slot, &instance) == NVML_SUCCESS)
            arrput(*instances, identify_gpu(slot, instance));
    }
    return MIG_ON;
}
