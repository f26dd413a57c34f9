// Choosing, configuring, synchronising and resetting devices, and access between them.
#include "device/objects/context.h"

#include "cuda/entry/process.h"
#include "cuda/runtime/properties.h"
#include "device/graph/capture.h"
#include "device/objects/allocation.h"
#include "device/objects/module.h"
#include "device/schedule/queue.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "record/settings.h"
#include "soft/services.h"

static Context contexts[MAX_DEVICES];

static Context fresh_context(int device) {
    return (Context){.device = device,
                     .id = (uint32_t)device + 1,
                     .limits = {[cudaLimitStackSize] = 1024,
                                [cudaLimitPrintfFifoSize] = 8 << 20,
                                [cudaLimitMallocHeapSize] = 8 << 20,
                                [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                                [cudaLimitMaxL2FetchGranularity] = 64}};
}

void contexts_create(void) {
    for (int device = 0; device < runtime.device_count; device++) {
        contexts[device] = fresh_context(device);
        properties_record(device);
    }
}

Context *context_of(int device) {
    if (device >= 0 && device < runtime.device_count) return &contexts[device];
    return FAIL(NULL,
                "ask cudaGetDeviceCount. To simulate more devices, set " MODEL_COUNT_VARIABLE ".",
                "there is no device %d: the program sees %d, numbered from 0", device,
                runtime.device_count);
}

Context *context_current(void) { return &contexts[this_thread.device]; }

cudaError_t context_start(Context *context) {
    if (!context->legacy_stream) context->legacy_stream = queue_new(context, STREAM_DEFAULT, 0);
    context->active = true;
    return context->sticky;
}

cudaError_t context_after_wait(Context *context) {
    device_output_flush();
    this_thread.call.waited = true;
    if (queues_are_idle()) managed_watch_host();
    return context->sticky = context->fault;
}

cudaError_t context_synchronize(Context *context) {
    queues_wait(context->device);
    return context_after_wait(context);
}

static cudaError_t synchronize(void) {
    TRY(capture_refuse_device_wait(context_current()));
    queue_record_sync(SYNC_CONTEXT, context_current(), NULL, 0);
    return context_synchronize(context_current());
}

static cudaError_t reset(void) {
    Context *context = context_current();
    context_synchronize(context);
    if (runtime.checking) defects_report_leaks(context->device);
    heap_reset(context->device);
    modules_unload(context->device);
    allocations_free_all(context->device);
    Queue *legacy_stream = context->legacy_stream;
    *context = fresh_context(context->device);
    context->legacy_stream = legacy_stream;
    for (int other = 0; other < runtime.device_count; other++)
        contexts[other].peers &= ~(UINT64_C(1) << context->device);
    return cudaSuccess;
}

API(cudaDeviceSynchronize, (void), synchronize());
QUERY_API(cudaDeviceReset, (void), reset());

// ---- Choosing ----

static cudaError_t set_device(int device) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    this_thread.device = device;
    context_start(context_current());
    return cudaSuccess;
}

static cudaError_t set_flags(Context *context, unsigned flags) {
    if (flags & ~cudaDeviceMask) return BAD_FLAGS(flags);
    context->flags = flags;
    return cudaSuccess;
}

static cudaError_t init_device(int device, unsigned device_flags, unsigned flags) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    if (flags & cudaInitDeviceFlagsAreValid) TRY(set_flags(context_of(device), device_flags));
    return context_start(context_of(device));
}

static cudaError_t set_valid_devices(const int *devices, int count) {
    if (count < 0 || (count && !devices)) return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        if (!context_of(devices[i])) return cudaErrorInvalidDevice;
    if (count && !context_current()->active) this_thread.device = devices[0];
    return cudaSuccess;
}

QUERY_API(cudaGetDeviceCount, (int *count), PUT(count, runtime.device_count));
QUERY_API(cudaGetDevice, (int *device), PUT(device, this_thread.device));
QUERY_API(cudaSetDevice, (int device), set_device(device));
QUERY_API(cudaInitDevice, (int device, unsigned device_flags, unsigned flags),
          init_device(device, device_flags, flags));
QUERY_API(cudaSetValidDevices, (int *devices, int count), set_valid_devices(devices, count));
// All devices are alike.
QUERY_API(cudaChooseDevice, (int *device, const struct cudaDeviceProp *wanted),
          wanted ? PUT(device, 0) : cudaErrorInvalidValue);
QUERY_API(cudaSetDeviceFlags, (unsigned flags), set_flags(context_current(), flags));
QUERY_API(cudaGetDeviceFlags, (unsigned *flags),
          PUT(flags, context_current()->flags | cudaDeviceMapHost));

// ---- Limits and preferences. There are no caches, so a preference changes only occupancy ----

static cudaError_t check_limit(enum cudaLimit limit) {
    if ((unsigned)limit >= LIMIT_KINDS) return UNKNOWN_ENUM("a cudaLimit", limit);
    bool gone = limit == cudaLimitDevRuntimeSyncDepth && runtime.model->major >= 9;
    return gone ? FAIL(cudaErrorUnsupportedLimit, "remove the call.",
                       "from compute capability 9.0 on, there is no cudaLimitDevRuntimeSyncDepth")
                : cudaSuccess;
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value) {
    enum { LARGEST_STACK = 512 << 10 };
    TRY(check_limit(limit));
    if (limit == cudaLimitStackSize && value > LARGEST_STACK)
        return INVALID(NULL, "the stack is to have %s bytes; the limit is %s",
                       units_count(value).text, units_count(LARGEST_STACK).text);
    if (limit == cudaLimitMallocHeapSize) {
        TRY(context_synchronize(context_current()));
        if (heap_is_open(this_thread.device))
            return INVALID("set the limit before the first such launch.",
                           "the size of the heap is fixed, since a kernel has called malloc");
    }
    context_current()->limits[limit] = value;
    return cudaSuccess;
}

static cudaError_t get_limit(size_t *value, enum cudaLimit limit) {
    TRY(check_limit(limit));
    return PUT(value, context_current()->limits[limit]);
}

static cudaError_t prefer_cache(enum cudaFuncCache preference) {
    if (preference > cudaFuncCachePreferEqual) return UNKNOWN_ENUM("a cudaFuncCache", preference);
    context_current()->cache_preference = preference;
    return cudaSuccess;
}

API(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value), set_limit(limit, value));
API(cudaDeviceGetLimit, (size_t * value, enum cudaLimit limit), get_limit(value, limit));
API(cudaDeviceSetCacheConfig, (enum cudaFuncCache preference), prefer_cache(preference));
API(cudaDeviceGetCacheConfig, (enum cudaFuncCache * preference),
    PUT(preference, context_current()->cache_preference));
API(cudaCtxResetPersistingL2Cache, (void), cudaSuccess);
// Banks have been four bytes wide since Maxwell, whatever a program asks for.
API(cudaDeviceSetSharedMemConfig, (unsigned banks),
    banks <= EIGHT_BYTE_BANKS ? cudaSuccess : cudaErrorInvalidValue);
API(cudaDeviceGetSharedMemConfig, (unsigned *banks), PUT(banks, FOUR_BYTE_BANKS));

// Older names, which CUDA 12 still has.
API(cudaThreadSynchronize, (void), synchronize());
QUERY_API(cudaThreadExit, (void), reset());
API(cudaThreadSetLimit, (enum cudaLimit limit, size_t value), set_limit(limit, value));
API(cudaThreadGetLimit, (size_t * value, enum cudaLimit limit), get_limit(value, limit));
API(cudaThreadSetCacheConfig, (enum cudaFuncCache preference), prefer_cache(preference));
API(cudaThreadGetCacheConfig, (enum cudaFuncCache * preference),
    PUT(preference, context_current()->cache_preference));

// ---- Peers: any two devices can reach each other ----

static cudaError_t set_peer_access(int peer, bool enable) {
    if (!context_of(peer)) return cudaErrorInvalidDevice;
    if (enable && peer == this_thread.device)
        return FAIL(cudaErrorPeerAccessUnsupported, NULL,
                    "device %d is the current one, and cannot be its own peer", peer);
    uint64_t bit = UINT64_C(1) << peer, *peers = &context_current()->peers;
    if (enable && *peers & bit) return cudaErrorPeerAccessAlreadyEnabled;
    if (!enable && !(*peers & bit))
        return FAIL(cudaErrorPeerAccessNotEnabled, NULL,
                    "device %d has no access to device %d to disable", this_thread.device, peer);
    *peers ^= bit;
    return cudaSuccess;
}

static cudaError_t peer_attribute(int *value, enum cudaDeviceP2PAttr attribute, int from, int to) {
    if (!context_of(from) || !context_of(to) || from == to) return cudaErrorInvalidDevice;
    return PUT(value, attribute != cudaDevP2PAttrPerformanceRank);
}

QUERY_API(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
          context_of(device) && context_of(peer) ? PUT(can, device != peer)
                                                 : cudaErrorInvalidDevice);
API(cudaDeviceEnablePeerAccess, (int peer, unsigned flags),
    flags ? BAD_FLAGS(flags) : set_peer_access(peer, true));
API(cudaDeviceDisablePeerAccess, (int peer), set_peer_access(peer, false));
QUERY_API(cudaDeviceGetP2PAttribute,
          (int *value, enum cudaDeviceP2PAttr attribute, int from, int to),
          peer_attribute(value, attribute, from, to));
