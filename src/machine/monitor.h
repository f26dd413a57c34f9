// Readings of a GPU's sensors and processes, through NVML.
#pragma once

#include <stdint.h>

#include "machine/nvml.h"

// G(gauge, name in CSV and JSON)
#define GAUGE_TABLE(G)                                \
    G(GAUGE_LOAD, "load_percent")                     \
    G(GAUGE_MEMORY_LOAD, "memory_load_percent")       \
    G(GAUGE_MEMORY_USED, "memory_used_bytes")         \
    G(GAUGE_MEMORY_TOTAL, "memory_total_bytes")       \
    G(GAUGE_POWER, "power_milliwatts")                \
    G(GAUGE_POWER_LIMIT, "power_limit_milliwatts")    \
    G(GAUGE_TEMPERATURE, "temperature_celsius")       \
    G(GAUGE_FAN, "fan_percent")                       \
    G(GAUGE_SM_CLOCK, "sm_clock_mhz")                 \
    G(GAUGE_SM_CLOCK_MAX, "sm_clock_max_mhz")         \
    G(GAUGE_MEMORY_CLOCK, "memory_clock_mhz")         \
    G(GAUGE_MEMORY_CLOCK_MAX, "memory_clock_max_mhz") \
    G(GAUGE_PCIE_IN, "pcie_rx_bytes_per_second")      \
    G(GAUGE_PCIE_OUT, "pcie_tx_bytes_per_second")

#define GAUGE_ID(id, name) id,
typedef enum { GAUGE_TABLE(GAUGE_ID) GAUGES } Gauge;

typedef struct {
    bool lost;              // the GPU did not answer, and all else is unknown
    int64_t gauges[GAUGES]; // unknown where the card does not offer it
    int64_t throttle; // bits that say why its clocks are held down (see throttle_text), or unknown
} Reading;

typedef struct {
    unsigned pid;
    bool compute, graphics;
    int64_t memory_bytes; // or unknown
    char *name;           // cleaned; NULL if the process is in another container
} GpuProcess;

typedef struct {
    NvmlGpu gpu;
    long link_bytes_per_second; // found at the first sample
    Reading reading;
    GpuProcess *processes; // the largest first
} Monitor;

// Replaces the reading and the processes. It takes 40 ms, in which NVML counts the PCIe traffic. A
// GPU that was lost is looked for again.
void monitor_sample(Monitor *monitor);
void monitor_free(Monitor *monitor);

const char *gauge_name(Gauge gauge);

// Whether any reason costs speed, which being idle does not.
bool throttle_slows(int64_t throttle);

typedef struct {
    char text[256];
} ThrottleText;
// The reasons with spaces between them, as in "power-cap thermal"; "none"; or empty if they are not
// known.
ThrottleText throttle_text(int64_t throttle);
