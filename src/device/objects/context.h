// Contexts. Each has its own modules, allocations, streams, limits and faults; those of one device
// share its memory's capacity.
#pragma once

#include <stdint.h>

#include "device/status.h"

enum { LIMIT_KINDS = cudaLimitPersistingL2CacheSize + 1 };

typedef struct CUctx_st {
    int device;
    uint32_t id; // in records
    bool active, destroyed;
    // A primary context is reset when the last who holds it lets go.
    bool held_by_runtime;
    unsigned holders; // through the driver API
    // A kernel's fault stops the context at once, and becomes `sticky` when a call has waited for
    // it. So the call that first returns it does not depend on timing.
    Status fault, sticky;
    unsigned flags;
    size_t limits[LIMIT_KINDS];
    enum cudaFuncCache cache_preference;
    uint64_t peers, pool_peers;   // a bit for each device that it may reach, and through a pool
    struct ContextQueues *queues; // the scheduler's
} Context;

// One more on that device. The first on each is its primary context.
Context *context_new(int device);
Context *context_primary(int device);
// A vector, oldest first, which a new context may move.
Context *const *contexts_all(void);
// Gives it the settings of a new one, and ends others' access to it.
void context_restore_defaults(Context *context);

Status context_check_limit(enum cudaLimit limit);
// Any two devices can reach each other.
Status context_set_peer_access(Context *context, int peer, bool enable);
// Whether a context of either has access to the other.
bool devices_are_peers(int one, int other);
