// The driver's own functions about kernels: their attributes, and the best size of a block.
#include <sys/param.h>

#include "base/memory.h"
#include "cuda/common/registration.h"
#include "device/objects/function.h"

static Status get_one_attribute(int *value, CUfunction_attribute attribute, Function *function) {
    TRY(handle_check(function, HANDLE_FUNCTION)
            ?: registered_function_anywhere(function, &function));
    struct cudaFuncAttributes is = function_attributes(function);
    const int values[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = is.maxThreadsPerBlock,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)is.sharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)is.constSizeBytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)is.localSizeBytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = is.numRegs,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = is.ptxVersion,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = is.binaryVersion,
        [CU_FUNC_ATTRIBUTE_CACHE_MODE_CA] = is.cacheModeCA,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = is.maxDynamicSharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = is.preferredShmemCarveout,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = is.clusterDimMustBeSet,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = is.requiredClusterWidth,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = is.requiredClusterHeight,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = is.requiredClusterDepth,
        [CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = is.nonPortableClusterSizeAllowed,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] =
            is.clusterSchedulingPolicyPreference};
    if (attribute >= COUNT_OF(values)) return UNKNOWN_ENUM("a CUfunction_attribute", attribute);
    return PUT(value, values[attribute]);
}

static Status get_kernel_attribute(int *value, CUfunction_attribute attribute,
                                   const LibraryKernel *kernel, int device) {
    Function *function;
    TRY(handle_check(kernel, HANDLE_KERNEL) ?: device_check(device));
    TRY(registered_function(kernel, context_primary(device), &function)
            ?: get_one_attribute(value, attribute, function));
    const KernelSetting *setting = function_kernel_setting(function, (int)attribute);
    return setting ? PUT(value, setting->value) : STATUS_OK;
}

#define IF_KERNEL(...) (handle_check(kernel, HANDLE_KERNEL) ?: (__VA_ARGS__))

DRIVER_OBJECT_API(cuFuncGetAttribute,
                  (int *value, CUfunction_attribute attribute, Function *function),
                  get_one_attribute(value, attribute, function));
DRIVER_OBJECT_API(cuFuncLoad, (Function * function), handle_check(function, HANDLE_FUNCTION));
DRIVER_OBJECT_API(cuFuncIsLoaded, (CUfunctionLoadingState * state, Function *function),
                  handle_check(function, HANDLE_FUNCTION)
                      ?: PUT(state, CU_FUNCTION_LOADING_STATE_LOADED));
DRIVER_QUERY_API(cuKernelGetAttribute,
                 (int *value, CUfunction_attribute attribute, LibraryKernel *kernel, int device),
                 get_kernel_attribute(value, attribute, kernel, device));
DRIVER_API(cuKernelGetFunction, (Function * *function, LibraryKernel *kernel),
           IF_KERNEL(NEEDS_PLACE(function)
                         ?: registered_function(kernel, thread_context(), function)));
DRIVER_QUERY_API(cuKernelGetLibrary, (Library * *library, LibraryKernel *kernel),
                 IF_KERNEL(PUT(library, kernel->library)));
DRIVER_QUERY_API(cuKernelGetName, (const char **name, LibraryKernel *kernel),
                 IF_KERNEL(PUT(name, kernel->name)));

// ---- The block that fills an SM best, and of those the largest. The runtime's is a template ----

// `shared_for` is the program's function, which is called with the lock held, and so may not call
// CUDA.
static Status find_best_block(int *grid, int *block, const void *handle,
                              CUoccupancyB2DSize shared_for, size_t shared, int limit) {
    Function *function;
    TRY(registered_function_anywhere(handle, &function) ?: REQUIRE(grid && block && limit >= 0));
    int most = function_max_threads(function), best_threads = 0;
    if (limit) most = MIN(most, limit);
    *grid = *block = 0;
    for (int aligned = roundup(most, ARCHITECTURE_WARP_SIZE); aligned > 0;
         aligned -= ARCHITECTURE_WARP_SIZE) {
        int size = MIN(aligned, most);
        int blocks = function_blocks_per_sm(function, size, shared_for ? shared_for(size) : shared);
        if (blocks * size <= best_threads) continue;
        best_threads = blocks * size;
        *block = size, *grid = blocks * platform.model->sm_count;
    }
    return STATUS_OK;
}

#define BEST_BLOCK                                                                             \
    int *grid, int *block, const void *function, CUoccupancyB2DSize shared_for, size_t shared, \
        int limit
DRIVER_API(cuOccupancyMaxPotentialBlockSize, (BEST_BLOCK),
           find_best_block(grid, block, function, shared_for, shared, limit));
DRIVER_API(cuOccupancyMaxPotentialBlockSizeWithFlags, (BEST_BLOCK, unsigned flags),
           flags > CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE
               ? BAD_FLAGS(flags)
               : find_best_block(grid, block, function, shared_for, shared, limit));
