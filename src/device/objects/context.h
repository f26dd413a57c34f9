// A device's primary context: its limits, its peers, and whether it has faulted.
#pragma once

#include "cuda/entry/call.h"

enum { ALL_DEVICES = -1, LIMIT_KINDS = cudaLimitPersistingL2CacheSize + 1 };
// The values of cudaSharedMemConfig, whose type is deprecated.
enum { FOUR_BYTE_BANKS = 1, EIGHT_BYTE_BANKS = 2 };

typedef struct {
    int device;
    uint32_t id; // in records
    bool active;
    // A kernel's fault stops the device at once, and becomes `sticky` when a call has waited for
    // it. So the call that first returns it does not depend on timing.
    cudaError_t fault, sticky;
    unsigned flags;
    size_t limits[LIMIT_KINDS];
    enum cudaFuncCache cache_preference;
    uint64_t peers, pool_peers; // a bit for each device that it may reach, and through a pool
    uint64_t used_bytes;
    struct CUstream_st *legacy_stream;
} Context;

void contexts_create(void);
// NULL if there is no such device, with that failure explained.
Context *context_of(int device);
Context *context_current(void);

// Starts the context if it has not started. Returns its sticky error.
cudaError_t context_start(Context *context);
// For a call that has waited for work: what it returns.
cudaError_t context_after_wait(Context *context);
// Waits for all of the device's work, as cudaDeviceSynchronize does.
cudaError_t context_synchronize(Context *context);
