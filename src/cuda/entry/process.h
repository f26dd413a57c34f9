// The runtime's start in a process, and what the launcher asked of it.
#pragma once

#include "cuda/entry/call.h"
#include "gpu/model.h"

typedef struct {
    const GpuModel *model;
    int device_count;
    int cards[MAX_DEVICES]; // which of WARPSIGHT_SOFT_DEVICES each one is, by CUDA_VISIBLE_DEVICES
    bool cuda12;            // the program was linked with CUDA 12's runtime
    bool checking;
    bool has_spool;
    bool running;   // its devices have started, in this process
    bool recording; // there is a spool, and the profiler is not stopped
    bool records_calls, records_work, records_managed;
    int64_t launches_per_kernel; // to count; 0 for all
} Runtime;

extern Runtime runtime;

// Takes the lock, even if it fails, and starts the runtime the first time. It fails in a child
// forked after that, as CUDA does.
cudaError_t process_enter(void);
// Takes the lock and opens the spool, but starts no device.
void process_enter_to_record(void);
void process_leave(void);
