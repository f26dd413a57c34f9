// The program's live contexts, and the devices behind them.
#include "collector/contexts.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/memory.h"
#include "collector/activity.h"
#include "collector/sensors.h"
#include "machine/system.h"
#include "record/spool.h"

static _Atomic(CUcontext) live[256];

static uint32_t device_attribute(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, device);
    return (uint32_t)value;
}

typedef struct {
    char text[32];
} BusId;

// As sysfs spells it.
static BusId device_bus_id(CUdevice device) {
    BusId bus = {""};
    driver.cuDeviceGetPCIBusId(bus.text, sizeof bus.text, device);
    for (char *at = bus.text; *at; at++) *at = (char)tolower(*at);
    return bus;
}

// The number that starts one of the device's files in sysfs, or 0.
static unsigned pci_number(CUdevice device, const char *name) {
    SystemText file = system_read("/sys/bus/pci/devices/%s/%s", device_bus_id(device).text, name);
    return (unsigned)strtoul(file.text, NULL, 10);
}

// That of the link's slower end. Generations run at 2.5, 5, 8, 16, 32 and 64 GT/s.
static uint32_t pcie_generation(CUdevice device) {
    unsigned speed = pci_number(device, "max_link_speed");
    unsigned port = pci_number(device, "../max_link_speed");
    if (port && port < speed) speed = port;
    return speed >= 8 ? (uint32_t)__builtin_ctz(speed) : speed / 2;
}

static void put_device(CUdevice device) {
    char name[256] = "";
    size_t memory = 0;
    driver.cuDeviceGetName(name, sizeof name, device);
    driver.cuDeviceTotalMem(&memory, device);
    // Two transfers a clock.
    uint64_t bits_per_ms = 2ULL * device_attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           device_attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    spool_put(&(Device){
        .memory_bytes = memory,
        .memory_bytes_per_second = bits_per_ms * 1000 / 8,
        .id = (uint32_t)device,
        .name = spool_text(name),
        .major = device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        .minor = device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .sm_count = device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .clock_khz = device_attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
        .l2_bytes = device_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        .copy_engines = device_attribute(device, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
        .threads_per_sm =
            device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        .blocks_per_sm =
            device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .registers_per_sm =
            device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .shared_bytes_per_sm =
            device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .pcie_generation = pcie_generation(device),
        .pcie_lanes = pci_number(device, "current_link_width")});
}

static void replace_live_context(CUcontext old, CUcontext new) {
    for (size_t i = 0; i < COUNT_OF(live); i++) {
        CUcontext expected = old;
        if (atomic_compare_exchange_strong(&live[i], &expected, new)) return;
    }
}

void contexts_add(CUcontext context) {
    replace_live_context(NULL, context);
    uint32_t device;
    if (cupti.cuptiGetDeviceId(context, &device) != CUPTI_SUCCESS) return;
    put_device((CUdevice)device);
    sensors_add(device, device_bus_id((CUdevice)device).text);
}

void contexts_remove(CUcontext context) { replace_live_context(context, NULL); }

unsigned contexts_count(void) {
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(live); i++) count += live[i] != NULL;
    return count;
}

static void *synchronize_all_contexts(void *unused) {
    activity_ignore_this_thread();
    for (size_t i = 0; i < COUNT_OF(live); i++) {
        CUcontext context = live[i];
        if (!context || driver.cuCtxPushCurrent(context) != CUDA_SUCCESS) continue;
        driver.cuCtxSynchronize();
        driver.cuCtxPopCurrent(&context);
    }
    return unused;
}

// On a thread of its own, because a kernel may never end.
void contexts_wait(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, synchronize_all_contexts, NULL) != 0) return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CONTEXTS_WAIT_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) pthread_detach(thread);
}
