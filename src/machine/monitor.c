// Readings of a GPU's sensors and processes, through NVML.
#include "machine/monitor.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "machine/system.h"

enum { FIRST_GUESS_AT_PROCESSES = 64, MAX_PROCESSES = 1 << 16 };

const char *gauge_name(Gauge gauge) {
#define GAUGE_NAME(id, name) name,
    static const char *const names[] = {GAUGE_TABLE(GAUGE_NAME)};
    return names[gauge];
}

static const struct {
    int64_t bit;
    const char *name;
} THROTTLES[] = {
    {nvmlClocksEventReasonGpuIdle, "idle"},
    {nvmlClocksEventReasonApplicationsClocksSetting, "clock-setting"},
    {nvmlClocksEventReasonSwPowerCap, "power-cap"},
    {nvmlClocksThrottleReasonHwSlowdown, "hardware-slowdown"},
    {nvmlClocksEventReasonSyncBoost, "sync-boost"},
    {nvmlClocksEventReasonSwThermalSlowdown, "thermal"},
    {nvmlClocksThrottleReasonHwThermalSlowdown, "hardware-thermal"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power-brake"},
    {nvmlClocksEventReasonDisplayClockSetting, "display-clock"},
    // Only the newest nvml.h has names for these.
    {0x200, "board-limit"},
    {0x400, "reliability"},
};

ThrottleText throttle_text(int64_t throttle) {
    ThrottleText words = {""};
    if (!is_known(throttle)) return words;
    if (!throttle) return (ThrottleText){"none"};
    char *end = words.text;
    for (size_t i = 0; i < COUNT_OF(THROTTLES); i++) {
        if (throttle & THROTTLES[i].bit) end += sprintf(end, "%s ", THROTTLES[i].name);
        throttle &= ~THROTTLES[i].bit;
    }
    if (throttle) end = stpcpy(end, "other ");
    end[-1] = '\0';
    return words;
}

bool throttle_slows(int64_t throttle) {
    return throttle > 0 && throttle & ~(int64_t)nvmlClocksEventReasonGpuIdle;
}

static void forget_processes(Monitor *monitor) {
    arreach(process, monitor->processes) free(process->name);
    arrfree(monitor->processes);
}

static GpuProcess *find_process(Monitor *monitor, unsigned pid) {
    arreach(process, monitor->processes) {
        if (process->pid == pid) return process;
    }
    SystemText name = system_read("/proc/%u/cmdline", pid); // as a string, its first word
    if (!*name.text) name = system_read("/proc/%u/comm", pid);
    GpuProcess added = {.pid = pid, .memory_bytes = UNKNOWN(int64_t)};
    if (*name.text) added.name = text_clean(name.text, strlen(name.text));
    arrput(monitor->processes, added);
    return &arrlast(monitor->processes);
}

static void read_processes(Monitor *monitor, bool graphics) {
    nvmlDevice_t gpu = monitor->gpu.handle;
    nvmlProcessInfo_t *found = NULL;
    nvmlReturn_t result = NVML_ERROR_INSUFFICIENT_SIZE;
    unsigned count = 0;
    for (unsigned room = FIRST_GUESS_AT_PROCESSES;
         result == NVML_ERROR_INSUFFICIENT_SIZE && room <= MAX_PROCESSES; room *= 4) {
        found = xrealloc(found, room * sizeof *found);
        count = room;
        result = graphics ? NVML(nvmlDeviceGetGraphicsRunningProcesses_v3, gpu, &count, found)
                          : NVML(nvmlDeviceGetComputeRunningProcesses_v3, gpu, &count, found);
    }
    for (unsigned i = 0; result == NVML_SUCCESS && i < count; i++) {
        GpuProcess *process = find_process(monitor, found[i].pid);
        *(graphics ? &process->graphics : &process->compute) = true;
        if (found[i].usedGpuMemory <= INT64_MAX) // all ones stands for "not available"
            process->memory_bytes = (int64_t)found[i].usedGpuMemory;
    }
    free(found);
}

static int largest_process_first(const void *a, const void *b) {
    const GpuProcess *left = a, *right = b;
    if (left->memory_bytes == right->memory_bytes) return COMPARE(left->pid, right->pid);
    return COMPARE(right->memory_bytes, left->memory_bytes);
}

// The newer call leaves the driver's own memory out of what is used, as nvidia-smi does.
static nvmlReturn_t read_memory(nvmlDevice_t gpu, int64_t *gauges) {
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    nvmlReturn_t result = NVML(nvmlDeviceGetMemoryInfo_v2, gpu, &memory);
    if (result != NVML_SUCCESS) {
        nvmlMemory_t older = {0};
        result = NVML(nvmlDeviceGetMemoryInfo, gpu, &older);
        memory.used = older.used, memory.total = older.total;
    }
    if (result != NVML_SUCCESS) return result;
    gauges[GAUGE_MEMORY_USED] = (int64_t)memory.used;
    gauges[GAUGE_MEMORY_TOTAL] = (int64_t)memory.total;
    return result;
}

// NVML's byte counters wrap several times a second under load, so its own 20 ms count is used. That
// runs long while the driver is busy, and can then claim more than the link carries.
static int64_t read_traffic(Monitor *monitor, nvmlPcieUtilCounter_t direction) {
    long *limit = &monitor->link_bytes_per_second;
    if (!*limit) *limit = nvml_pcie_link(&monitor->gpu).bytes_per_second;
    long kilobytes = NVML_AMOUNT(nvmlDeviceGetPcieThroughput, monitor->gpu.handle, direction);
    bool credible = is_known(kilobytes) && (!is_known(*limit) || 1000 * kilobytes <= *limit);
    return credible ? 1000 * kilobytes : UNKNOWN(int64_t);
}

static void read_sensors(Monitor *monitor, Reading *reading) {
    nvmlDevice_t gpu = monitor->gpu.handle;
    int64_t *gauges = reading->gauges;
    nvmlUtilization_t load;
    unsigned long long throttle;
    if (NVML(nvmlDeviceGetUtilizationRates, gpu, &load) == NVML_SUCCESS)
        gauges[GAUGE_LOAD] = load.gpu, gauges[GAUGE_MEMORY_LOAD] = load.memory;
    if (NVML(nvmlDeviceGetCurrentClocksThrottleReasons, gpu, &throttle) == NVML_SUCCESS)
        reading->throttle = (int64_t)(throttle & INT64_MAX);
    gauges[GAUGE_POWER] = NVML_AMOUNT(nvmlDeviceGetPowerUsage, gpu);
    gauges[GAUGE_POWER_LIMIT] = NVML_AMOUNT(nvmlDeviceGetEnforcedPowerLimit, gpu);
    gauges[GAUGE_TEMPERATURE] = NVML_AMOUNT(nvmlDeviceGetTemperature, gpu, NVML_TEMPERATURE_GPU);
    gauges[GAUGE_FAN] = NVML_AMOUNT(nvmlDeviceGetFanSpeed, gpu);
    gauges[GAUGE_SM_CLOCK] = NVML_AMOUNT(nvmlDeviceGetClockInfo, gpu, NVML_CLOCK_SM);
    gauges[GAUGE_SM_CLOCK_MAX] = NVML_AMOUNT(nvmlDeviceGetMaxClockInfo, gpu, NVML_CLOCK_SM);
    gauges[GAUGE_MEMORY_CLOCK] = NVML_AMOUNT(nvmlDeviceGetClockInfo, gpu, NVML_CLOCK_MEM);
    gauges[GAUGE_MEMORY_CLOCK_MAX] = NVML_AMOUNT(nvmlDeviceGetMaxClockInfo, gpu, NVML_CLOCK_MEM);
    gauges[GAUGE_PCIE_IN] = read_traffic(monitor, NVML_PCIE_UTIL_RX_BYTES);
    gauges[GAUGE_PCIE_OUT] = read_traffic(monitor, NVML_PCIE_UTIL_TX_BYTES);
}

static bool reading_says_anything(const Reading *reading) {
    for (Gauge gauge = 0; gauge < GAUGES; gauge++)
        if (is_known(reading->gauges[gauge])) return true;
    return false;
}

void monitor_sample(Monitor *monitor) {
    NvmlGpu *gpu = &monitor->gpu;
    Reading reading = {.throttle = UNKNOWN(int64_t)};
    for (Gauge gauge = 0; gauge < GAUGES; gauge++) reading.gauges[gauge] = UNKNOWN(int64_t);
    forget_processes(monitor);
    if (!gpu->handle && NVML(nvmlDeviceGetHandleByUUID, gpu->uuid, &gpu->handle) != NVML_SUCCESS)
        gpu->handle = NULL;

    // A card that merely offers nothing says so; one that is gone fails in some other way.
    nvmlReturn_t result =
        gpu->handle ? read_memory(gpu->handle, reading.gauges) : NVML_ERROR_GPU_IS_LOST;
    if (result != NVML_ERROR_GPU_IS_LOST) read_sensors(monitor, &reading);
    reading.lost = result != NVML_ERROR_NOT_SUPPORTED && !reading_says_anything(&reading);
    monitor->reading = reading;
    if (reading.lost) {
        gpu->handle = NULL;
        return;
    }
    read_processes(monitor, false);
    read_processes(monitor, true);
    arrsort(monitor->processes, largest_process_first);
}

void monitor_free(Monitor *monitor) { forget_processes(monitor); }
