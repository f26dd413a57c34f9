// Reads the sensors of the devices that the program uses.
#include "collector/sensors.h"

#include <pthread.h>

#include "base/vec.h"
#include "machine/cupti.h"
#include "machine/nvml.h"
#include "record/settings.h"
#include "record/spool.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t key;
    nvmlDevice_t value;
} * devices;

void sensors_add(uint32_t device, const char *bus_id) {
    if (!setting_on(SETTING_SENSORS)) return;
    pthread_mutex_lock(&lock);
    NvmlGpu *gpus = NULL;
    Error why;
    error_set(&why, "NVML does not list it");
    const NvmlGpu *gpu = nvml_gpus(&gpus, &why) ? nvml_find(gpus, "", bus_id) : NULL;
    if (gpu && gpu->handle)
        hmput(devices, device, gpu->handle);
    else
        spool_notice(NOTICE_WARNING, "The sensors of device %u cannot be read: %s.", device,
                     why.message);
    arrfree(gpus);
    pthread_mutex_unlock(&lock);
    sensors_read();
}

static void read_device(uint32_t device, nvmlDevice_t handle) {
    const long readings[SENSOR_KINDS] = {
        [SENSOR_SM_MHZ] = NVML_AMOUNT(nvmlDeviceGetClockInfo, handle, NVML_CLOCK_SM),
        [SENSOR_MEMORY_MHZ] = NVML_AMOUNT(nvmlDeviceGetClockInfo, handle, NVML_CLOCK_MEM),
        [SENSOR_CELSIUS] = NVML_AMOUNT(nvmlDeviceGetTemperature, handle, NVML_TEMPERATURE_GPU),
        [SENSOR_MILLIWATTS] = NVML_AMOUNT(nvmlDeviceGetPowerUsage, handle),
        [SENSOR_FAN] = NVML_AMOUNT(nvmlDeviceGetFanSpeed, handle),
    };
    Time now = cupti_now();
    for (SensorKind kind = 0; kind < SENSOR_KINDS; kind++)
        if (readings[kind] >= 0)
            spool_put(&(Sensor){
                .time = now, .device = device, .kind = kind, .value = (uint32_t)readings[kind]});
}

void sensors_read(void) {
    pthread_mutex_lock(&lock);
    for (ptrdiff_t i = 0; i < hmlen(devices); i++) read_device(devices[i].key, devices[i].value);
    pthread_mutex_unlock(&lock);
}
