// The CUDA driver, opened at run time: its version, and the GPUs that it shows to this process.
// No context is created.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/unknown.h"

// Why CUDA has no GPU to offer.
typedef enum {
    GPU_USABLE,
    GPU_NO_DRIVER,
    GPU_STUB_DRIVER,     // the toolkit's link-time stub stands in the driver's place
    GPU_DRIVER_MISMATCH, // the library and the kernel module differ in version
    GPU_NO_DEVICE,
    GPU_NO_PERMISSION,
    GPU_HIDDEN, // by CUDA_VISIBLE_DEVICES
    GPU_PROHIBITED,
    GPU_DRIVER_FAILED,
} GpuStatus;

// The driver's own numbers.
typedef enum { COMPUTE_DEFAULT = 0, COMPUTE_PROHIBITED = 2, COMPUTE_EXCLUSIVE = 3 } ComputeMode;

typedef struct {
    int ordinal; // as CUDA numbers it, after CUDA_VISIBLE_DEVICES
    // Any of these may be unknown.
    int major, minor, compute_mode;
    int64_t memory_bytes;
    char name[128];
    char uuid[48];   // "GPU-...", or "MIG-..." for an instance
    char bus_id[16]; // as sysfs spells it: "0000:3b:00.0"
} Gpu;

// Each function that returns a GpuStatus other than GPU_USABLE puts the reason in `why`, as a
// clause: "no NVIDIA driver is installed".

// Opens the library without starting it. `version` is the newest CUDA that it runs: 13000 for 13.0.
// It is unknown if there is no driver.
GpuStatus driver_open(int *version, Error *why);

// Starts the driver, which takes a good part of a second, and appends the GPUs to a vector. They
// are listed even if all are prohibited.
GpuStatus driver_gpus(Gpu **gpus, Error *why);

// A CUdevice_attribute of one of those GPUs, or unknown if the driver lacks it.
int driver_attribute(const Gpu *gpu, int attribute);

// "default", "prohibited", "exclusive process"; and what that means to a program. NULL for others.
const char *compute_mode_name(int mode);
const char *compute_mode_meaning(int mode);

typedef struct {
    char text[24];
} VersionName;
// "13.0" for 13000.
VersionName cuda_version_name(int version);
