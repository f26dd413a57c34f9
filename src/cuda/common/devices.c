// Choosing, configuring, synchronising and resetting devices, and access between them. To the
// runtime, a device is its primary context.
#include "cuda/common/api.h"
#include "device/calls/contexts.h"

static Status synchronize_current_device(void) {
    return context_synchronize(thread_caller(), thread_context());
}

static Status reset_current_device(void) {
    context_reset(thread_caller(), context_primary(thread_context()->device));
    return STATUS_OK;
}

BOTH(cudaDeviceSynchronize, cuCtxSynchronize, (void), synchronize_current_device());
QUERY_API(cudaDeviceReset, (void), reset_current_device());

// ---- Choosing ----

static Status set_current_device(int device) {
    TRY(device_check(device));
    this_thread.context = context_primary(device);
    thread_context()->held_by_runtime = true;
    context_start(thread_context());
    return STATUS_OK;
}

static Status set_device_flags(Context *context, unsigned flags) {
    if (flags & ~cudaDeviceMask) return BAD_FLAGS(flags);
    context->flags = flags;
    return STATUS_OK;
}

static Status init_device(int device, unsigned device_flags, unsigned flags) {
    TRY(device_check(device));
    if (flags & cudaInitDeviceFlagsAreValid)
        TRY(set_device_flags(context_primary(device), device_flags));
    return context_start(context_primary(device));
}

static Status set_valid_devices(const int *devices, int count) {
    if (count < 0 || (count && !devices)) return FAILED(cudaErrorInvalidValue);
    for (int i = 0; i < count; i++) TRY(device_check(devices[i]));
    if (count && !thread_context()->active) this_thread.context = context_primary(devices[0]);
    return STATUS_OK;
}

BOTH_QUERY(cudaGetDeviceCount, cuDeviceGetCount, (int *count), PUT(count, platform.device_count));
QUERY_API(cudaGetDevice, (int *device), PUT(device, thread_context()->device));
QUERY_API(cudaSetDevice, (int device), set_current_device(device));
QUERY_API(cudaInitDevice, (int device, unsigned device_flags, unsigned flags),
          init_device(device, device_flags, flags));
QUERY_API(cudaSetValidDevices, (int *devices, int count), set_valid_devices(devices, count));
// All devices are alike.
QUERY_API(cudaChooseDevice, (int *device, const struct cudaDeviceProp *wanted),
          wanted ? PUT(device, 0) : FAILED(cudaErrorInvalidValue));
QUERY_API(cudaSetDeviceFlags, (unsigned flags), set_device_flags(thread_context(), flags));
QUERY_API(cudaGetDeviceFlags, (unsigned *flags),
          PUT(flags, thread_context()->flags | cudaDeviceMapHost));

// ---- Limits and preferences. There are no caches, so a preference changes only occupancy ----

static Status set_device_limit(enum cudaLimit limit, size_t value) {
    return context_set_limit(thread_caller(), thread_context(), limit, value);
}

static Status get_device_limit(size_t *value, enum cudaLimit limit) {
    TRY(context_check_limit(limit));
    return PUT(value, thread_context()->limits[limit]);
}

static Status prefer_device_cache(enum cudaFuncCache preference) {
    if (preference > cudaFuncCachePreferEqual) return UNKNOWN_ENUM("a cudaFuncCache", preference);
    thread_context()->cache_preference = preference;
    return STATUS_OK;
}

BOTH(cudaDeviceSetLimit, cuCtxSetLimit, (enum cudaLimit limit, size_t value),
     set_device_limit(limit, value));
BOTH(cudaDeviceGetLimit, cuCtxGetLimit, (size_t * value, enum cudaLimit limit),
     get_device_limit(value, limit));
BOTH(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (enum cudaFuncCache preference),
     prefer_device_cache(preference));
BOTH(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (enum cudaFuncCache * preference),
     PUT(preference, thread_context()->cache_preference));
BOTH(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (void), STATUS_OK);
// Banks have been four bytes wide since Maxwell, whatever a program asks for.
BOTH(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (unsigned banks),
     banks <= EIGHT_BYTE_BANKS ? STATUS_OK : FAILED(cudaErrorInvalidValue));
BOTH(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (unsigned *banks),
     PUT(banks, FOUR_BYTE_BANKS));

// Older names, which CUDA 12 still has.
API(cudaThreadSynchronize, (void), synchronize_current_device());
QUERY_API(cudaThreadExit, (void), reset_current_device());
API(cudaThreadSetLimit, (enum cudaLimit limit, size_t value), set_device_limit(limit, value));
API(cudaThreadGetLimit, (size_t * value, enum cudaLimit limit), get_device_limit(value, limit));
API(cudaThreadSetCacheConfig, (enum cudaFuncCache preference), prefer_device_cache(preference));
API(cudaThreadGetCacheConfig, (enum cudaFuncCache * preference),
    PUT(preference, thread_context()->cache_preference));

// ---- Peers ----

static Status get_peer_attribute(int *value, enum cudaDeviceP2PAttr attribute, int from, int to) {
    TRY(device_check(from) ?: device_check(to));
    if (from == to) return FAILED(cudaErrorInvalidDevice);
    return PUT(value, attribute != cudaDevP2PAttrPerformanceRank);
}

BOTH_QUERY(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, (int *can, int device, int peer),
          device_check(device) ?: device_check(peer) ?: PUT(can, device != peer));
API(cudaDeviceEnablePeerAccess, (int peer, unsigned flags),
    flags ? BAD_FLAGS(flags) : context_set_peer_access(thread_context(), peer, true));
API(cudaDeviceDisablePeerAccess, (int peer),
    context_set_peer_access(thread_context(), peer, false));
BOTH_QUERY(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute,
           (int *value, enum cudaDeviceP2PAttr attribute, int from, int to),
           get_peer_attribute(value, attribute, from, to));
