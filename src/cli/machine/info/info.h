// What `warpsight info` finds out about the machine, and the two ways to print it.
#pragma once

#include "machine/nvml.h"
#include "machine/properties.h"
#include "machine/toolkit.h"

// Any number may be unknown, here and in the next.
typedef struct {
    Gpu gpu;
    Properties properties;
    PcieLink link;
    long smi_index; // its number in nvidia-smi and `warpsight watch`
    long power_limit_milliwatts, persistence;
    MigMode mig;
    NvmlGpu *mig_instances;
} GpuInfo;

typedef struct {
    GpuStatus status;
    Error why;
    char driver_version[80]; // or empty
    int driver_cuda_version;
    Toolkit *toolkits;
    int toolkit_version; // of the first
    GpuInfo *gpus;
    long gpus_present;          // the hidden ones too
    const GpuModel *soft_model; // the one in use; NULL if the variable names none
} MachineInfo;

void info_print_text(const MachineInfo *info);
void info_print_model(const GpuModel *model);
void info_print_json(const MachineInfo *info);
