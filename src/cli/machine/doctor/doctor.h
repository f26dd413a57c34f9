// The checks of `warpsight doctor`. Each adds diagnoses; the command prints them.
#pragma once

#include "base/arena.h"
#include "machine/nvml.h"
#include "machine/toolkit.h"

typedef enum {
    HEALTH_OK,
    HEALTH_UNKNOWN, // it could not be checked
    HEALTH_WARNING, // it works, with a catch
    HEALTH_PROBLEM,
} Health;

typedef struct {
    const char *check; // "driver", "host-compiler"...
    Health health;
    const char *text, *remedy; // sentences; the remedy may be NULL
} DoctorRemark;

typedef struct {
    // What the checks look at.
    GpuStatus status;
    Error why;
    int driver_version; // unknown with no driver
    Gpu *gpus;          // those that CUDA sees
    NvmlGpu *managed;   // those that NVML sees
    Toolkit *toolkits;
    int toolkit_version; // of the first, or unknown

    DoctorRemark *diagnoses;
    Arena arena;
} Doctor;

void doctor_say(Doctor *doctor, const char *check, Health health, const char *format, ...)
    PRINTF_LIKE(4);
// For the diagnosis just made.
void doctor_advise(Doctor *doctor, const char *format, ...) PRINTF_LIKE(2);

// The driver, the devices that it shows and their modes.
void doctor_check_driver(Doctor *doctor);
// The toolkits, whether the driver and GPUs suit the first, and its host compiler.
void doctor_check_toolkit(Doctor *doctor);
// CUPTI, and the permission to read counters.
void doctor_check_profiling(Doctor *doctor);
