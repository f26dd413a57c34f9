// NVML, opened at run time. Not every toolkit has its header, so the little that is used is
// declared here, under NVML's own names; a test compares it with the real header where there is
// one.
#pragma once

#include "base/error.h"
#include "base/unknown.h"

#ifndef NVML_API_VERSION

typedef struct nvmlDevice_st *nvmlDevice_t;
typedef unsigned nvmlReturn_t, nvmlClockType_t, nvmlEnableState_t, nvmlComputeMode_t,
    nvmlTemperatureSensors_t, nvmlPcieUtilCounter_t, nvmlGpuP2PCapsIndex_t, nvmlGpuP2PStatus_t,
    nvmlIntNvLinkDeviceType_t;

enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_INSUFFICIENT_SIZE = 7,
    NVML_ERROR_FUNCTION_NOT_FOUND = 13,
    NVML_ERROR_GPU_IS_LOST = 15,
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEM = 2,
    NVML_TEMPERATURE_GPU = 0,
    NVML_PCIE_UTIL_TX_BYTES = 0,
    NVML_PCIE_UTIL_RX_BYTES = 1,
    NVML_P2P_CAPS_INDEX_READ = 0,
    NVML_P2P_STATUS_OK = 0,
    NVML_P2P_STATUS_CHIPSET_NOT_SUPPORTED = 1,
    NVML_P2P_STATUS_GPU_NOT_SUPPORTED = 2,
    NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED = 3,
    NVML_P2P_STATUS_DISABLED_BY_REGKEY = 4,
    NVML_P2P_STATUS_NOT_SUPPORTED = 5,
    NVML_NVLINK_DEVICE_TYPE_SWITCH = 2,
    nvmlClocksEventReasonGpuIdle = 0x1,
    nvmlClocksEventReasonApplicationsClocksSetting = 0x2,
    nvmlClocksEventReasonSwPowerCap = 0x4,
    nvmlClocksThrottleReasonHwSlowdown = 0x8,
    nvmlClocksEventReasonSyncBoost = 0x10,
    nvmlClocksEventReasonSwThermalSlowdown = 0x20,
    nvmlClocksThrottleReasonHwThermalSlowdown = 0x40,
    nvmlClocksThrottleReasonHwPowerBrakeSlowdown = 0x80,
    nvmlClocksEventReasonDisplayClockSetting = 0x100,
};

typedef struct {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
} nvmlPciInfo_t;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} nvmlMemory_v2_t;
enum { nvmlMemory_v2 = sizeof(nvmlMemory_v2_t) | 2 << 24 };

typedef struct {
    unsigned long long total, free, used;
} nvmlMemory_t;

typedef struct {
    unsigned gpu, memory;
} nvmlUtilization_t;

typedef struct {
    unsigned pid;
    unsigned long long usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
} nvmlProcessInfo_t;

#endif

// F(name, parameters); each returns nvmlReturn_t. None of them changes a setting.
// clang-format off
#define NVML_FUNCTIONS(F)                                                                          \
    F(nvmlInit_v2, (void))                                                                         \
    F(nvmlSystemGetDriverVersion, (char *, unsigned))                                              \
    F(nvmlDeviceGetCount_v2, (unsigned *))                                                         \
    F(nvmlDeviceGetHandleByIndex_v2, (unsigned, nvmlDevice_t *))                                   \
    F(nvmlDeviceGetHandleByUUID, (const char *, nvmlDevice_t *))                                   \
    F(nvmlDeviceGetName, (nvmlDevice_t, char *, unsigned))                                         \
    F(nvmlDeviceGetUUID, (nvmlDevice_t, char *, unsigned))                                         \
    F(nvmlDeviceGetPciInfo_v3, (nvmlDevice_t, nvmlPciInfo_t *))                                    \
    F(nvmlDeviceGetCudaComputeCapability, (nvmlDevice_t, int *, int *))                            \
    F(nvmlDeviceGetPersistenceMode, (nvmlDevice_t, nvmlEnableState_t *))                           \
    F(nvmlDeviceGetMigMode, (nvmlDevice_t, unsigned *, unsigned *))                                \
    F(nvmlDeviceGetMaxMigDeviceCount, (nvmlDevice_t, unsigned *))                                  \
    F(nvmlDeviceGetMigDeviceHandleByIndex, (nvmlDevice_t, unsigned, nvmlDevice_t *))               \
    F(nvmlDeviceGetMemoryInfo, (nvmlDevice_t, nvmlMemory_t *))                                     \
    F(nvmlDeviceGetMemoryInfo_v2, (nvmlDevice_t, nvmlMemory_v2_t *))                               \
    F(nvmlDeviceGetUtilizationRates, (nvmlDevice_t, nvmlUtilization_t *))                          \
    F(nvmlDeviceGetPowerUsage, (nvmlDevice_t, unsigned *))                                         \
    F(nvmlDeviceGetEnforcedPowerLimit, (nvmlDevice_t, unsigned *))                                 \
    F(nvmlDeviceGetTemperature, (nvmlDevice_t, nvmlTemperatureSensors_t, unsigned *))              \
    F(nvmlDeviceGetFanSpeed, (nvmlDevice_t, unsigned *))                                           \
    F(nvmlDeviceGetClockInfo, (nvmlDevice_t, nvmlClockType_t, unsigned *))                         \
    F(nvmlDeviceGetMaxClockInfo, (nvmlDevice_t, nvmlClockType_t, unsigned *))                      \
    F(nvmlDeviceGetCurrentClocksThrottleReasons, (nvmlDevice_t, unsigned long long *))             \
    F(nvmlDeviceGetPcieThroughput, (nvmlDevice_t, nvmlPcieUtilCounter_t, unsigned *))              \
    F(nvmlDeviceGetCurrPcieLinkGeneration, (nvmlDevice_t, unsigned *))                             \
    F(nvmlDeviceGetCurrPcieLinkWidth, (nvmlDevice_t, unsigned *))                                  \
    F(nvmlDeviceGetMaxPcieLinkGeneration, (nvmlDevice_t, unsigned *))                              \
    F(nvmlDeviceGetMaxPcieLinkWidth, (nvmlDevice_t, unsigned *))                                   \
    F(nvmlDeviceGetComputeRunningProcesses_v3, (nvmlDevice_t, unsigned *, nvmlProcessInfo_t *))    \
    F(nvmlDeviceGetGraphicsRunningProcesses_v3, (nvmlDevice_t, unsigned *, nvmlProcessInfo_t *))   \
    F(nvmlDeviceGetNvLinkState, (nvmlDevice_t, unsigned, nvmlEnableState_t *))                     \
    F(nvmlDeviceGetNvLinkRemotePciInfo_v2, (nvmlDevice_t, unsigned, nvmlPciInfo_t *))              \
    F(nvmlDeviceGetNvLinkRemoteDeviceType, (nvmlDevice_t, unsigned, nvmlIntNvLinkDeviceType_t *))  \
    F(nvmlDeviceGetP2PStatus,                                                                      \
      (nvmlDevice_t, nvmlDevice_t, nvmlGpuP2PCapsIndex_t, nvmlGpuP2PStatus_t *))
// clang-format on

#define NVML_MEMBER(name, parameters) nvmlReturn_t(*name) parameters;
typedef struct {
    NVML_FUNCTIONS(NVML_MEMBER)
} NvmlFunctions;
extern NvmlFunctions nvml_functions;

// Calls a function, which an older driver may lack.
#define NVML(name, ...) \
    (nvml_functions.name ? nvml_functions.name(__VA_ARGS__) : NVML_ERROR_FUNCTION_NOT_FOUND)

// The reading of a function whose last parameter is `unsigned *`, or unknown.
#define NVML_AMOUNT(name, ...)                                                                     \
    ({                                                                                             \
        unsigned nvml_amount = 0;                                                                  \
        NVML(name, __VA_ARGS__, &nvml_amount) == NVML_SUCCESS ? (long)nvml_amount : UNKNOWN(long); \
    })

// A GPU as NVML and nvidia-smi number it: in bus order, whatever CUDA_VISIBLE_DEVICES says.
typedef struct {
    int index;
    nvmlDevice_t handle; // NULL if it does not answer
    char name[96], uuid[96];
    char bus_id[32]; // as sysfs spells it; any of the three may be empty
} NvmlGpu;

// Starts NVML, and appends the GPUs to a vector. The error is a clause.
bool nvml_gpus(NvmlGpu **gpus, Error *why);

// The one among `gpus` with that UUID or bus id, or NULL.
const NvmlGpu *nvml_find(const NvmlGpu *gpus, const char *uuid, const char *bus_id);

// Any part may be unknown. An idle GPU slows its link down; the maximum is what its slot allows.
typedef struct {
    long generation, lanes, max_generation, max_lanes;
    long bytes_per_second; // each way, at the maximum
} PcieLink;
// `gpu` may be NULL.
PcieLink nvml_pcie_link(const NvmlGpu *gpu);

void nvml_format_bus_id(const nvmlPciInfo_t *pci, char bus_id[static 32]);

// MIG splits a GPU into instances, which are all that CUDA can then use.
typedef enum { MIG_UNAVAILABLE, MIG_OFF, MIG_ON } MigMode;
// Appends the instances, which have no bus id, to a vector.
MigMode nvml_mig_instances(nvmlDevice_t gpu, NvmlGpu **instances);
