// The attributes of kernels, and the occupancy queries.
#include "device/objects/function.h"
#include "cuda/common/registration.h"

static Status get_function_attributes(struct cudaFuncAttributes *attributes, const void *stub) {
    Function *function;
    TRY(NEEDS_PLACE(attributes) ?: registered_function(stub, thread_context(), &function));
    *attributes = function_attributes(function);
    return STATUS_OK;
}

static Status set_function_attribute(const void *stub, int attribute, int value) {
    Function *function;
    return registered_function_anywhere(stub, &function)
               ?: function_set_attribute(function, attribute, value);
}

static Status set_kernel_attribute(const void *kernel, int attribute, int value, int device) {
    Function *function;
    TRY(device_check(device) ?: registered_function(kernel, context_primary(device), &function));
    return function_set_for_device(function, attribute, value);
}

#define IF_FUNCTION(stub, ...) \
    (registered_kernel(stub) ? (__VA_ARGS__) : FAILED(cudaErrorInvalidDeviceFunction))
// A package tries what a newer driver has, and does without it: that is nothing to report.
#define IS_ATTRIBUTE                                  \
    REQUIRE(attribute != FUNCTION_CACHE_PREFERENCE && \
            (attribute < cudaFuncAttributeMax || !thread_caller()->is_frameworks))

static Status get_kernel_parameter(const void *stub, size_t index, size_t *offset, size_t *bytes) {
    Function *function;
    TRY(registered_function_anywhere(stub, &function));
    const SoftKernel *kernel = function->code;
    if (index >= kernel->parameter_count) return FAILED(cudaErrorInvalidValue);
    if (bytes) *bytes = kernel->parameters[index].bytes;
    return PUT(offset, kernel->parameters[index].offset);
}

#define PUT_IF_FUNCTION(place, stub, ...) IF_FUNCTION(stub, PUT(place, __VA_ARGS__))

API(cudaFuncGetAttributes, (struct cudaFuncAttributes * attributes, const void *stub),
    get_function_attributes(attributes, stub));
API(cudaFuncSetAttribute, (const void *stub, int attribute, int value),
    IS_ATTRIBUTE ?: set_function_attribute(stub, attribute, value));
DRIVER_OBJECT_API(cuFuncSetAttribute, (Function *function, int attribute, int value),
     handle_check(function, HANDLE_FUNCTION) ?: IS_ATTRIBUTE ?: set_function_attribute(function, attribute, value));
API(cudaKernelSetAttributeForDevice, (cudaKernel_t kernel, int attribute, int value, int device),
    IS_ATTRIBUTE ?: set_kernel_attribute(kernel, attribute, value, device));
DRIVER_QUERY_API(cuKernelSetAttribute, (int attribute, int value, LibraryKernel *kernel, int device),
    handle_check(kernel, HANDLE_KERNEL) ?: IS_ATTRIBUTE ?: set_kernel_attribute(kernel, attribute, value, device));
DRIVER_QUERY_API(cuKernelSetCacheConfig, (LibraryKernel * kernel, int preference, int device),
                 handle_check(kernel, HANDLE_KERNEL)
                     ?: set_kernel_attribute(kernel, FUNCTION_CACHE_PREFERENCE, preference,
                                             device));
BOTH_ON_OBJECT(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, (const void *stub, int preference),
               IF_FUNCTION(stub,
                           set_function_attribute(stub, FUNCTION_CACHE_PREFERENCE, preference)));
BOTH_ON_OBJECT(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig,
               (const void *stub, unsigned banks),
               IF_FUNCTION(stub, REQUIRE(banks <= EIGHT_BYTE_BANKS)));
BOTH_ON_OBJECT(cudaFuncGetParamInfo, cuFuncGetParamInfo,
               (const void *stub, size_t index, size_t *offset, size_t *bytes),
               get_kernel_parameter(stub, index, offset, bytes));
DRIVER_QUERY_API(cuKernelGetParamInfo,
                 (LibraryKernel * kernel, size_t index, size_t *offset, size_t *bytes),
                 handle_check(kernel, HANDLE_KERNEL)
                     ?: get_kernel_parameter(kernel, index, offset, bytes));
API(cudaFuncGetName, (const char **name, const void *stub),
    PUT_IF_FUNCTION(name, stub, registered_kernel(stub)->name));
DRIVER_OBJECT_API(cuFuncGetName, (const char **name, const Function *function),
     REQUIRE(function) ?: handle_check(function, HANDLE_FUNCTION) ?: PUT(name, function->kernel->name));
API(cudaGetKernel, (cudaKernel_t * kernel, const void *stub),
    PUT_IF_FUNCTION(kernel, stub, registered_kernel(stub)));
API(cudaGetFuncBySymbol, (cudaFunction_t * function, const void *stub),
    PUT_IF_FUNCTION(function, stub, NULL) ?: registered_function(stub, thread_context(), function));

// ---- Occupancy ----

static Status get_blocks_per_sm(int *blocks, const void *stub, int block_size, size_t shared) {
    Function *function;
    TRY(registered_function_anywhere(stub, &function));
    if (block_size <= 0) return INVALID(NULL, "the block has %d threads", block_size);
    return PUT(blocks, function_blocks_per_sm(function, block_size, shared));
}

static Status get_shared_room(size_t *bytes, const void *stub, int blocks, int block_size) {
    Function *function;
    TRY(registered_function_anywhere(stub, &function) ?: REQUIRE(blocks > 0 && block_size > 0));
    if (function_occupancy(function, block_size, 0).blocks < blocks)
        return INVALID(NULL, "an SM has no room for %d such blocks", blocks);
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
