// The occupancy and the attributes of functions.
#include "device/objects/function.h"

#include <limits.h>
#include <sys/param.h>

#include "base/vec.h"
#include "device/platform.h"

static Occupancy occupancy_of(KernelNeeds needs, int block_size, size_t dynamic_shared) {
    needs.dynamic_shared = dynamic_shared < INT_MAX / 2 ? (int)dynamic_shared : INT_MAX / 2;
    return occupancy_at(model_architecture(platform.model), needs, block_size);
}

Occupancy function_occupancy(const Function *function, int block_size, size_t dynamic_shared) {
    return occupancy_of(function->kernel->needs, block_size, dynamic_shared);
}

// A carveout comes before the kernel's cache preference, and that before the device's.
Occupancy function_preferred_occupancy(const Function *function, int block_size,
                                       size_t dynamic_shared) {
    static const int carveouts[] = {[cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
                                    [cudaFuncCachePreferShared] = 100,
                                    [cudaFuncCachePreferL1] = 0,
                                    [cudaFuncCachePreferEqual] = 50};
    enum cudaFuncCache own = function->cache_preference;
    KernelNeeds needs = function->kernel->needs;
    needs.max_threads = 0; // the card's answer ignores __launch_bounds__
    needs.carveout_percent = function->carveout;
    if (needs.carveout_percent < 0)
        needs.carveout_percent = carveouts[own ? own : function->context->cache_preference];
    needs.prefers_carveout = needs.carveout_percent >= 0;
    return occupancy_of(needs, block_size, dynamic_shared);
}

int function_blocks_per_sm(const Function *function, int block_size, size_t dynamic_shared) {
    if (dynamic_shared > (size_t)function->max_dynamic_shared) return 0;
    return function_preferred_occupancy(function, block_size, dynamic_shared).blocks;
}

int function_max_threads(const Function *function) {
    int threads = function->kernel->needs.max_threads;
    if (!threads || threads > ARCHITECTURE_THREADS_PER_BLOCK)
        threads = ARCHITECTURE_THREADS_PER_BLOCK;
    // An estimate of the registers must not refuse a launch that the card would take.
    while (function->kernel->registers_are_real && threads > ARCHITECTURE_WARP_SIZE &&
           !function_occupancy(function, threads, 0).blocks)
        threads -= ARCHITECTURE_WARP_SIZE;
    return threads;
}

size_t function_shared_room(const Function *function, int blocks, int block_size) {
    size_t fits = 0, too_much = (size_t)function->max_dynamic_shared + 1;
    while (fits + 1 < too_much) {
        size_t middle = (fits + too_much) / 2;
        if (function_occupancy(function, block_size, middle).blocks >= blocks)
            fits = middle;
        else
            too_much = middle;
    }
    // The card's answer forgets what is reserved for each block.
    fits += (size_t)device_property(cudaDevAttrReservedSharedMemoryPerBlock);
    return MIN(fits, (size_t)function->max_dynamic_shared);
}

struct cudaFuncAttributes function_attributes(const Function *function) {
    const LibraryKernel *kernel = function->kernel;
    return (struct cudaFuncAttributes){.sharedSizeBytes = (size_t)kernel->needs.static_shared,
                                       .constSizeBytes = kernel->constant_bytes,
                                       .localSizeBytes = (size_t)kernel->local_bytes,
                                       .maxThreadsPerBlock = function_max_threads(function),
                                       .numRegs = kernel->needs.registers,
                                       .ptxVersion = (int)function->code->ptx_target,
                                       .binaryVersion = model_sm_number(platform.model),
                                       .maxDynamicSharedSizeBytes = function->max_dynamic_shared,
                                       .preferredShmemCarveout = function->carveout,
                                       .requiredClusterWidth = (int)function->cluster.x,
                                       .requiredClusterHeight = (int)function->cluster.y,
                                       .requiredClusterDepth = (int)function->cluster.z,
                                       .clusterDimMustBeSet =
                                           function->code->required_cluster[0] != 0,
                                       .nonPortableClusterSizeAllowed = function->large_clusters};
}

static Status require_cluster(const Function *function, unsigned *dimension, int blocks) {
    if (function->code->required_cluster[0])
        return INVALID(NULL, "the kernel's __cluster_dims__ fix its cluster");
    if (blocks < 0) return INVALID(NULL, "a cluster cannot have %d blocks", blocks);
    *dimension = (unsigned)blocks;
    return STATUS_OK;
}

static Status change_attribute(Function *function, int attribute, int value) {
    int room = device_property(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
               function->kernel->needs.static_shared;
    switch (attribute) {
    case FUNCTION_CACHE_PREFERENCE:
        if ((unsigned)value > cudaFuncCachePreferEqual)
            return UNKNOWN_ENUM("a preference of cache", value);
        function->cache_preference = value;
        return STATUS_OK;
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        if (value < 0 || value > room)
            return INVALID("ask cudaDevAttrMaxSharedMemoryPerBlockOptin for the limit.",
                           "it asks for %d bytes of dynamic shared memory; beside the kernel's %d "
                           "static bytes, the device allows %d",
                           value, function->kernel->needs.static_shared, room);
        function->max_dynamic_shared = value;
        return STATUS_OK;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < cudaSharedmemCarveoutDefault || value > 100)
            return INVALID(NULL, "the carveout is %d; it is a percentage, or -1", value);
        function->carveout = value;
        return STATUS_OK;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
        function->large_clusters = value;
        return STATUS_OK;
    case cudaFuncAttributeClusterSchedulingPolicyPreference: return STATUS_OK;
    case cudaFuncAttributeRequiredClusterWidth:
        return require_cluster(function, &function->cluster.x, value);
    case cudaFuncAttributeRequiredClusterHeight:
        return require_cluster(function, &function->cluster.y, value);
    case cudaFuncAttributeRequiredClusterDepth:
        return require_cluster(function, &function->cluster.z, value);
    case cudaFuncAttributeClusterDimMustBeSet:
        return status_unsupported("setting cudaFuncAttributeClusterDimMustBeSet");
    default: return UNKNOWN_ENUM("a cudaFuncAttribute", attribute);
    }
}

Status function_set_attribute(Function *function, int attribute, int value) {
    TRY(change_attribute(function, attribute, value));
    function->own_attributes |= 1U << attribute;
    return STATUS_OK;
}

Status function_set_for_device(const Function *function, int attribute, int value) {
    Function trial = *function;
    TRY(change_attribute(&trial, attribute, value));
    KernelSetting setting = {function->context->device, attribute, value};
    const KernelSetting *last = function_kernel_setting(function, attribute);
    if (!last || last->value != value) arrput(function->kernel->settings, setting);
    return STATUS_OK;
}

const KernelSetting *function_kernel_setting(const Function *function, int attribute) {
    const KernelSetting *last = NULL;
    arreach(setting, function->kernel->settings) {
        if (setting->device == function->context->device && setting->attribute == attribute)
            last = setting;
    }
    return last;
}

void function_take_settings(Function *function) {
    while (function->settings_taken < arrlenu(function->kernel->settings)) {
        KernelSetting setting = function->kernel->settings[function->settings_taken++];
        if (setting.device == function->context->device &&
            !(function->own_attributes >> setting.attribute & 1))
            change_attribute(function, setting.attribute, setting.value);
    }
}
