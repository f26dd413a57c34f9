// The attributes of kernels, and the occupancy queries.
#include "device/objects/function.h"
#include "cuda/common/registration.h"

static Status get_function_attributes(struct cudaFuncAttributes *attributes, const void *stub) {
    Function *function;
    TRY(NEEDS_PLACE(attributes) ?: registered_function(stub, thread_context(), &function));
    *attributes = function_attributes(function);
    return STATUS_OK;
}

static Status set_function_attribute(const void *stub, enum cudaFuncAttribute attribute, int value,
                                     int device) {
    Function *function;
    TRY(device_check(device) ?: registered_function(stub, context_primary(device), &function));
    // A package tries what a newer driver has, and does without it: that is nothing to report.
    if (attribute >= cudaFuncAttributeMax && thread_caller()->is_frameworks)
        return FAILED(cudaErrorInvalidValue);
    return function_set_attribute(function, attribute, value);
}

static Status accept_preference(const void *stub, unsigned preference, unsigned last) {
    if (!registered_kernel(stub)) return FAILED(cudaErrorInvalidDeviceFunction);
    return preference <= last ? STATUS_OK : FAILED(cudaErrorInvalidValue);
}

static Status prefer_function_cache(const void *stub, enum cudaFuncCache preference) {
    TRY(accept_preference(stub, preference, cudaFuncCachePreferEqual));
    Function *function;
    TRY(registered_function(stub, thread_context(), &function));
    function->cache_preference = preference;
    return STATUS_OK;
}

static Status get_kernel_parameter(const void *stub, size_t index, size_t *offset, size_t *bytes) {
    Function *function;
    TRY(registered_function(stub, thread_context(), &function));
    const SoftKernel *kernel = function->code;
    if (index >= kernel->parameter_count) return FAILED(cudaErrorInvalidValue);
    if (bytes) *bytes = kernel->parameters[index].bytes;
    return PUT(offset, kernel->parameters[index].offset);
}

#define PUT_IF_FUNCTION(place, stub, ...) \
    (registered_kernel(stub) ? PUT(place, __VA_ARGS__) : FAILED(cudaErrorInvalidDeviceFunction))

API(cudaFuncGetAttributes, (struct cudaFuncAttributes * attributes, const void *stub),
    get_function_attributes(attributes, stub));
BOTH(cudaFuncSetAttribute, cuFuncSetAttribute,
     (const void *stub, enum cudaFuncAttribute attribute, int value),
     set_function_attribute(stub, attribute, value, thread_context()->device));
API(cudaKernelSetAttributeForDevice,
    (cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value, int device),
    set_function_attribute(kernel, attribute, value, device));
BOTH(cudaFuncSetCacheConfig, cuFuncSetCacheConfig,
     (const void *stub, enum cudaFuncCache preference), prefer_function_cache(stub, preference));
BOTH(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig, (const void *stub, unsigned banks),
     accept_preference(stub, banks, EIGHT_BYTE_BANKS));
BOTH(cudaFuncGetParamInfo, cuFuncGetParamInfo,
     (const void *stub, size_t index, size_t *offset, size_t *bytes),
     get_kernel_parameter(stub, index, offset, bytes));
DRIVER_OBJECT_API(cuKernelGetParamInfo,
                  (const void *kernel, size_t index, size_t *offset, size_t *bytes),
                  get_kernel_parameter(kernel, index, offset, bytes));
BOTH(cudaFuncGetName, cuFuncGetName, (const char **name, const void *stub),
     PUT_IF_FUNCTION(name, stub, registered_kernel(stub)->name));
API(cudaGetKernel, (cudaKernel_t * kernel, const void *stub),
    PUT_IF_FUNCTION(kernel, stub, registered_kernel(stub)));
API(cudaGetFuncBySymbol, (cudaFunction_t * function, const void *stub),
    PUT_IF_FUNCTION(function, stub, NULL) ?: registered_function(stub, thread_context(), function));

// ---- Occupancy ----

static Status get_blocks_per_sm(int *blocks, const void *stub, int block_size, size_t shared) {
    Function *function;
    TRY(registered_function(stub, thread_context(), &function));
    if (block_size <= 0) return INVALID(NULL, "the block has %d threads", block_size);
    if (shared > (size_t)function->max_dynamic_shared) return PUT(blocks, 0);
    return PUT(blocks, function_preferred_occupancy(function, block_size, shared).blocks);
}

static Status get_shared_room(size_t *bytes, const void *stub, int blocks, int block_size) {
    Function *function;
    TRY(registered_function(stub, thread_context(), &function)
            ?: REQUIRE(blocks > 0 && block_size > 0));
    return PUT(bytes, function_shared_room(function, blocks, block_size));
}

BOTH(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,
     (int *blocks, const void *stub, int block_size, size_t shared),
     get_blocks_per_sm(blocks, stub, block_size, shared));
BOTH(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
     cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
     (int *blocks, const void *stub, int block_size, size_t shared, unsigned flags),
     flags > cudaOccupancyDisableCachingOverride
         ? FAILED(cudaErrorInvalidValue)
         : get_blocks_per_sm(blocks, stub, block_size, shared));
BOTH(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
     (size_t * bytes, const void *stub, int blocks, int block_size),
     get_shared_room(bytes, stub, blocks, block_size));
