// The GPUs that the software device can pose as.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "gpu/architecture.h"
#include "gpu/costs.h"
#include "gpu/host_costs.h"

typedef struct {
    const char *id;   // "h100": what WARPSIGHT_SOFT_MODEL takes
    const char *name; // the card's own
    int major, minor;
    int sm_count, clock_khz, memory_clock_khz, memory_bus_bits;
    int memory_mib, l2_kib;
    int copy_engines, pcie_generation;
    bool ecc;
} GpuModel;

// Each in turn, and then NULL.
const GpuModel *model_at(unsigned index);
// By id, in any case; NULL or "" gives the default. The error lists the ids.
const GpuModel *model_find(const char *id, Error *error);

// The cards that the software device poses as: these variables name their model and their number.
#define MODEL_VARIABLE "WARPSIGHT_SOFT_MODEL"
#define MODEL_COUNT_VARIABLE "WARPSIGHT_SOFT_DEVICES"
enum { MAX_DEVICES = 16 };
bool model_from_environment(const GpuModel **model, int *count, Error *error);

const GpuCosts *model_costs(const GpuModel *model);
const HostCosts *model_host_costs(const GpuModel *model);
const Architecture *model_architecture(const GpuModel *model);
// As in a target's name: 90 for sm_90.
int model_sm_number(const GpuModel *model);
uint64_t model_memory_bytes(const GpuModel *model);
uint64_t model_memory_bytes_per_second(const GpuModel *model);

// What the card answers to cudaDeviceGetAttribute (a cudaDeviceAttr or CUdevice_attribute: their
// numbers are the same), which covers cudaDeviceProp but for its name, UUID and memory size. 0 for
// an attribute that is not listed, as for any feature that the card lacks.
int model_attribute(const GpuModel *model, int attribute);
