// A stand-in for libnvidia-ml.so.1. A fact that is missing is one that the card does not offer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "facts.h"
#include "machine/nvml.h"

enum { NVML_ERROR_INVALID_ARGUMENT = 2 };

#define DECLARE(name, parameters) nvmlReturn_t name parameters;
NVML_FUNCTIONS(DECLARE)

// GPU 0's MIG instances are GPUs 100, 101...
enum { FIRST_INSTANCE = 100 };

static struct nvmlDevice_st { char unused; } devices[128];

static int index_of(nvmlDevice_t device) { return device ? (int)(device - devices) : MACHINE; }

static nvmlReturn_t text(nvmlDevice_t device, const char *name, char *out, unsigned size) {
    if (fact_number(index_of(device), "lost") > 0) return NVML_ERROR_GPU_IS_LOST;
    snprintf(out, size, "%s", fact_text(index_of(device), name).text);
    return *out ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

static nvmlReturn_t wide(nvmlDevice_t device, const char *name, unsigned long long *out) {
    char digits[32] = "";
    nvmlReturn_t result = text(device, name, digits, sizeof digits);
    *out = strtoull(digits, NULL, 0);
    return result;
}

static nvmlReturn_t number(nvmlDevice_t device, const char *name, unsigned *out) {
    unsigned long long value;
    nvmlReturn_t result = wide(device, name, &value);
    *out = (unsigned)value;
    return result;
}

static const char *numbered(const char *name, unsigned index) {
    static char joined[64];
    snprintf(joined, sizeof joined, "%s%u", name, index);
    return joined;
}

static nvmlReturn_t address(nvmlDevice_t device, const char *name, nvmlPciInfo_t *pci) {
    nvmlReturn_t result = text(device, name, pci->busId, sizeof pci->busId);
    if (result != NVML_SUCCESS) return result;
    char *end;
    pci->domain = strtoul(pci->busId, &end, 16);
    pci->bus = strtoul(end + 1, &end, 16);
    pci->device = strtoul(end + 1, &end, 16);
    return result;
}

// The fact holds "PID BYTES" pairs.
static nvmlReturn_t processes(nvmlDevice_t device, const char *name, unsigned *count,
                              nvmlProcessInfo_t *out) {
    SystemText list = fact_text(index_of(device), name);
    unsigned room = *count;
    *count = 0;
    for (char *at = list.text; *at; ++*count) {
        nvmlProcessInfo_t process = {.pid = strtoul(at, &at, 10)};
        process.usedGpuMemory = strtoull(at, &at, 10);
        if (*count < room) out[*count] = process;
    }
    return *count > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

#define NUMBER(function, name) \
    nvmlReturn_t function(nvmlDevice_t device, unsigned *out) { return number(device, name, out); }
#define NUMBERED(function, name)                                                \
    nvmlReturn_t function(nvmlDevice_t device, unsigned which, unsigned *out) { \
        return number(device, numbered(name, which), out);                      \
    }

NUMBER(nvmlDeviceGetPersistenceMode, "persistence")
NUMBER(nvmlDeviceGetMaxMigDeviceCount, "mig_instances")
NUMBER(nvmlDeviceGetPowerUsage, "power")
NUMBER(nvmlDeviceGetEnforcedPowerLimit, "power_limit")
NUMBER(nvmlDeviceGetFanSpeed, "fan")
NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, "generation")
NUMBER(nvmlDeviceGetCurrPcieLinkWidth, "lanes")
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, "max_generation")
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "max_lanes")
NUMBERED(nvmlDeviceGetTemperature, "temperature")
NUMBERED(nvmlDeviceGetClockInfo, "clock")
NUMBERED(nvmlDeviceGetMaxClockInfo, "max_clock")
NUMBERED(nvmlDeviceGetPcieThroughput, "traffic")
NUMBERED(nvmlDeviceGetNvLinkState, "link_up")
NUMBERED(nvmlDeviceGetNvLinkRemoteDeviceType, "link_type")

nvmlReturn_t nvmlInit_v2(void) { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { return number(NULL, "count", count); }

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size) {
    return text(NULL, "driver_version", version, size);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    *device = &devices[index];
    return fact_number((int)index, "lost") > 0 ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    for (int index = 0; index < fact_number(MACHINE, "count"); index++)
        if (strcmp(fact_text(index, "uuid").text, uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(index, device);
    return NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size) {
    return text(device, "name", name, size);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
    return text(device, "uuid", uuid, size);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci) {
    return address(device, "bus_id", pci);
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link,
                                                 nvmlPciInfo_t *pci) {
    return address(device, numbered("link_to", link), pci);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    unsigned capability;
    nvmlReturn_t result = number(device, "capability", &capability);
    *major = (int)capability / 10, *minor = (int)capability % 10;
    return result;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
    number(device, "mig", pending);
    return number(device, "mig", current);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *instance) {
    *instance = device + FIRST_INSTANCE + index;
    return NVML_SUCCESS;
}

// Like an older driver, it lacks the second version of this.
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    wide(device, "memory_total", &memory->total);
    return wide(device, "memory_used", &memory->used);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *load) {
    number(device, "memory_load", &load->memory);
    return number(device, "load", &load->gpu);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *reasons) {
    return wide(device, "throttle", reasons);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_t *out) {
    return processes(device, "compute", count, out);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                      nvmlProcessInfo_t *out) {
    return processes(device, "graphics", count, out);
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t device, nvmlDevice_t other,
                                    nvmlGpuP2PCapsIndex_t capability, nvmlGpuP2PStatus_t *status) {
    if (capability != NVML_P2P_CAPS_INDEX_READ) return NVML_ERROR_INVALID_ARGUMENT;
    return number(device, numbered("p2p", index_of(other)), status);
}
