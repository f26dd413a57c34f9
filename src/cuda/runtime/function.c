// The attributes of kernels, and the occupancy queries.
#include "device/objects/function.h"

#include <limits.h>

#include "cuda/entry/process.h"
#include "cuda/runtime/properties.h"

static Occupancy occupancy_of(KernelNeeds needs, int block_size, size_t dynamic_shared) {
    needs.dynamic_shared = dynamic_shared < INT_MAX / 2 ? (int)dynamic_shared : INT_MAX / 2;
    return occupancy_at(model_architecture(runtime.model), needs, block_size);
}

Occupancy function_occupancy(const Function *function, int block_size, size_t dynamic_shared) {
    return occupancy_of(function->needs, block_size, dynamic_shared);
}

// A carveout comes before the kernel's cache preference, and that before the device's.
Occupancy function_preferred_occupancy(const Function *function, const Context *context,
                                       int block_size, size_t dynamic_shared) {
    static const int carveouts[] = {[cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
                                    [cudaFuncCachePreferShared] = 100,
                                    [cudaFuncCachePreferL1] = 0,
                                    [cudaFuncCachePreferEqual] = 50};
    enum cudaFuncCache own = function->on[context->device].cache_preference;
    KernelNeeds needs = function->needs;
    needs.carveout_percent = function->on[context->device].carveout;
    if (needs.carveout_percent < 0)
        needs.carveout_percent = carveouts[own ? own : context->cache_preference];
    needs.prefers_carveout = needs.carveout_percent >= 0;
    return occupancy_of(needs, block_size, dynamic_shared);
}

int function_max_threads(const Function *function) {
    int threads = function->needs.max_threads;
    if (!threads || threads > ARCHITECTURE_THREADS_PER_BLOCK)
        threads = ARCHITECTURE_THREADS_PER_BLOCK;
    // An estimate of the registers must not refuse a launch that the card would take.
    while (function->registers_are_real && threads > ARCHITECTURE_WARP_SIZE &&
           !function_occupancy(function, threads, 0).blocks)
        threads -= ARCHITECTURE_WARP_SIZE;
    return threads;
}

// ---- Attributes ----

static cudaError_t get_attributes(struct cudaFuncAttributes *attributes, const void *stub) {
    if (!attributes) return IS_NULL("the place for the result");
    Function *function;
    TRY(function_load(stub, context_current(), &function));
    int device = this_thread.device;
    dim3 cluster = function->on[device].cluster;
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)function->needs.static_shared,
        .constSizeBytes = function->constant_bytes,
        .localSizeBytes = (size_t)function->local_bytes,
        .maxThreadsPerBlock = function_max_threads(function),
        .numRegs = function->needs.registers,
        .ptxVersion = (int)function->on[device].kernel->ptx_target,
        .binaryVersion = runtime.model->major * 10 + runtime.model->minor,
        .maxDynamicSharedSizeBytes = function->on[device].max_dynamic_shared,
        .preferredShmemCarveout = function->on[device].carveout,
        .requiredClusterWidth = (int)cluster.x,
        .requiredClusterHeight = (int)cluster.y,
        .requiredClusterDepth = (int)cluster.z,
        .clusterDimMustBeSet = function->on[device].kernel->required_cluster[0] != 0,
        .nonPortableClusterSizeAllowed = function->on[device].large_clusters};
    return cudaSuccess;
}

static cudaError_t require_cluster(const Function *function, int device, unsigned *dimension,
                                   int blocks) {
    if (function->on[device].kernel->required_cluster[0])
        return INVALID(NULL, "the kernel's __cluster_dims__ fix its cluster");
    return blocks < 0 ? INVALID(NULL, "a cluster cannot have %d blocks", blocks)
                      : PUT(dimension, (unsigned)blocks);
}

static cudaError_t set_attribute(const void *stub, enum cudaFuncAttribute attribute, int value,
                                 int device) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    Function *function;
    TRY(function_load(stub, context_of(device), &function));
    int room = property(cudaDevAttrMaxSharedMemoryPerBlockOptin) - function->needs.static_shared;
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        if (value < 0 || value > room)
            return INVALID("ask cudaDevAttrMaxSharedMemoryPerBlockOptin for the limit.",
                           "it asks for %d bytes of dynamic shared memory; beside the kernel's %d "
                           "static bytes, the device allows %d",
                           value, function->needs.static_shared, room);
        function->on[device].max_dynamic_shared = value;
        return cudaSuccess;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < cudaSharedmemCarveoutDefault || value > 100)
            return INVALID(NULL, "the carveout is %d; it is a percentage, or -1", value);
        function->on[device].carveout = value;
        return cudaSuccess;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
        function->on[device].large_clusters = value;
        return cudaSuccess;
    case cudaFuncAttributeClusterSchedulingPolicyPreference: return cudaSuccess;
    case cudaFuncAttributeRequiredClusterWidth:
        return require_cluster(function, device, &function->on[device].cluster.x, value);
    case cudaFuncAttributeRequiredClusterHeight:
        return require_cluster(function, device, &function->on[device].cluster.y, value);
    case cudaFuncAttributeRequiredClusterDepth:
        return require_cluster(function, device, &function->on[device].cluster.z, value);
    case cudaFuncAttributeClusterDimMustBeSet:
        return unsupported("setting cudaFuncAttributeClusterDimMustBeSet");
    default: return UNKNOWN_ENUM("a cudaFuncAttribute", attribute);
    }
}

static cudaError_t accept_preference(const void *stub, unsigned preference, unsigned last) {
    if (!function_find(stub)) return cudaErrorInvalidDeviceFunction;
    return preference <= last ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t prefer_cache(const void *stub, enum cudaFuncCache preference) {
    TRY(accept_preference(stub, preference, cudaFuncCachePreferEqual));
    Function *function;
    TRY(function_load(stub, context_current(), &function));
    function->on[this_thread.device].cache_preference = preference;
    return cudaSuccess;
}

static cudaError_t get_parameter(const void *stub, size_t index, size_t *offset, size_t *bytes) {
    Function *function;
    TRY(function_load(stub, context_current(), &function));
    const SoftKernel *kernel = function->on[this_thread.device].kernel;
    if (index >= kernel->parameter_count) return cudaErrorInvalidValue;
    if (bytes) *bytes = kernel->parameters[index].bytes;
    return PUT(offset, kernel->parameters[index].offset);
}

#define PUT_IF_FUNCTION(place, stub, ...) \
    (function_find(stub) ? PUT(place, __VA_ARGS__) : cudaErrorInvalidDeviceFunction)

API(cudaFuncGetAttributes, (struct cudaFuncAttributes * attributes, const void *stub),
    get_attributes(attributes, stub));
API(cudaFuncSetAttribute, (const void *stub, enum cudaFuncAttribute attribute, int value),
    set_attribute(stub, attribute, value, this_thread.device));
API(cudaKernelSetAttributeForDevice,
    (cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value, int device),
    set_attribute(kernel, attribute, value, device));
API(cudaFuncSetCacheConfig, (const void *stub, enum cudaFuncCache preference),
    prefer_cache(stub, preference));
API(cudaFuncSetSharedMemConfig, (const void *stub, unsigned banks),
    accept_preference(stub, banks, EIGHT_BYTE_BANKS));
API(cudaFuncGetParamInfo, (const void *stub, size_t index, size_t *offset, size_t *bytes),
    get_parameter(stub, index, offset, bytes));
API(cudaFuncGetName, (const char **name, const void *stub),
    PUT_IF_FUNCTION(name, stub, function_find(stub)->name));
API(cudaGetKernel, (cudaKernel_t * kernel, const void *stub),
    PUT_IF_FUNCTION(kernel, stub, function_find(stub)));
API(cudaGetFuncBySymbol, (cudaFunction_t * function, const void *stub),
    PUT_IF_FUNCTION(function, stub, (cudaFunction_t)function_find(stub)));

// ---- Occupancy ----

static cudaError_t blocks_per_sm(int *blocks, const void *stub, int block_size, size_t shared) {
    Function *function;
    TRY(function_load(stub, context_current(), &function));
    if (block_size <= 0) return INVALID(NULL, "the block has %d threads", block_size);
    if (shared > (size_t)function->on[this_thread.device].max_dynamic_shared) return PUT(blocks, 0);
    return PUT(
        blocks,
        function_preferred_occupancy(function, context_current(), block_size, shared).blocks);
}

static cudaError_t shared_room(size_t *bytes, const void *stub, int blocks, int block_size) {
    Function *function;
    TRY(function_load(stub, context_current(), &function));
    if (blocks <= 0 || block_size <= 0) return cudaErrorInvalidValue;
    size_t fits = 0, too_much = (size_t)function->on[this_thread.device].max_dynamic_shared + 1;
    while (fits + 1 < too_much) {
        size_t middle = (fits + too_much) / 2;
        if (function_occupancy(function, block_size, middle).blocks >= blocks)
            fits = middle;
        else
            too_much = middle;
    }
    return PUT(bytes, fits);
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
    (int *blocks, const void *stub, int block_size, size_t shared),
    blocks_per_sm(blocks, stub, block_size, shared));
API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
    (int *blocks, const void *stub, int block_size, size_t shared, unsigned flags),
    flags > cudaOccupancyDisableCachingOverride ? cudaErrorInvalidValue
                                                : blocks_per_sm(blocks, stub, block_size, shared));
API(cudaOccupancyAvailableDynamicSMemPerBlock,
    (size_t * bytes, const void *stub, int blocks, int block_size),
    shared_room(bytes, stub, blocks, block_size));
