// The devices of this process, and what is recorded of them. Whoever starts them fills this in.
#pragma once

#include <pthread.h>

#include "device/status.h"
#include "gpu/model.h"
#include "record/record.h"

// A block of the host's heap.
typedef struct {
    uint64_t address, bytes;
    bool owns_its_pages; // no other block lies in them
} HostBlock;

typedef struct {
    const GpuModel *model;
    int device_count;
    int cards[MAX_DEVICES]; // which of WARPSIGHT_SOFT_DEVICES each one is, by CUDA_VISIBLE_DEVICES
    bool checking;
    bool watches_host;   // its faults come to races/host_watch.h
    bool skips_repeats;  // see watch/repeats.h
    bool untimed;        // kernels are only counted, to measure what the time model costs
    bool warp_by_warp;   // no lockstep
    bool serial_kernels; // on the clock, no two overlap
    uint64_t schedule;   // 0, or what --schedule's seed gives: see schedule/turns.h
    bool has_spool;
    bool running;   // the devices have started, in this process
    bool recording; // there is a spool, and the profiler is not stopped
    bool records_work, records_managed;
    int64_t launches_per_kernel; // to count; 0 for all
    // Unless 0, launches are captured ones: see SoftLaunch.most_blocks and watch/kernel_cost.c.
    uint64_t replayed_blocks;
    bool estimates_each_launch; // exactly: see watch/estimate_records.c
    void (*after_kernel)(void); // called once a kernel's records are written; may be NULL
    // Work that the host can watch with no call has come to this time. May be NULL.
    void (*host_may_see)(Time time);
    // As cudaGetErrorName and cudaGetErrorString, which kernels may call too.
    const char *(*error_name)(cudaError_t error), *(*error_text)(cudaError_t error);
    // Under `check`; else NULL. A correlation that stands for the stack of the thread that asks.
    uint32_t (*find_site)(void);
    // Likewise. The block in which a range starts, if it ends no later than the range does.
    bool (*find_host_block)(uint64_t address, uint64_t bytes, HostBlock *block);
} Platform;

extern Platform platform;

static inline bool platform_records(bool is_trial) {
    return platform.recording && (!is_trial || platform.checking);
}

// For a defect that may name the current call later; 0 if none will.
static inline uint32_t site_of_call(void) { return platform.find_site ? platform.find_site() : 0; }

static inline const GpuCosts *card_costs(void) { return &platform.model->costs; }
static inline const HostCosts *host_costs(void) { return &platform.model->host_costs; }
// At so many bytes a second.
static inline double bytes_ns(double bytes, double rate) { return bytes / rate * 1e9; }

// Guards all of the device's state. Its functions are called with it held, and give it up only
// while they wait, or run a kernel, a copy or a function of the program.
extern pthread_mutex_t device_lock;
// Gives it up until the condition is signalled. False if `due`, of units_now_ns, came first.
bool device_wait_until(pthread_cond_t *condition, Time due);

// Fails unless there is a device of that number.
Status device_check(int device);

// An attribute of the model, which is the same for every device.
int device_property(enum cudaDeviceAttr attribute);
int device_attribute(int device, enum cudaDeviceAttr attribute);

typedef struct {
    char name[256], uuid[16];
} DeviceIdentity;

DeviceIdentity device_identity(int device);
void device_record(int device);
