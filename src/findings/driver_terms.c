// See driver_terms.h. Names that only kernels use stay as they are.
#include "findings/driver_terms.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

// The first that starts at a place counts, unless the text goes on with more of a name.
static const struct {
    const char *from, *to;
} terms[] = {
    {"cudaGetLastError() checks a launch without waiting",
     "a launch's result tells whether it started"},
    {"cudaGetLastError() after every launch", "what every launch returns"},
    {"cudaSetDevice() or cudaInitDevice()", "cuInit() and cuDevicePrimaryCtxRetain()"},
    {"cudaDeviceSynchronize", "cuCtxSynchronize"},
    {"cudaDeviceEnablePeerAccess", "cuCtxEnablePeerAccess"},
    {"cudaDeviceSetLimit", "cuCtxSetLimit"},
    {"cudaDeviceReset", "cuDevicePrimaryCtxReset"},
    {"cudaGetDeviceCount", "cuDeviceGetCount"},
    {"cudaSetDevice", "cuCtxSetCurrent"},
    {"cudaMalloc", "cuMemAlloc"},
    {"cudaMallocAsync", "cuMemAllocAsync"},
    {"cudaMallocHost", "cuMemAllocHost"},
    {"cudaMallocManaged", "cuMemAllocManaged"},
    {"cudaMallocPitch", "cuMemAllocPitch"},
    {"cudaFree", "cuMemFree"},
    {"cudaFreeAsync", "cuMemFreeAsync"},
    {"cudaFreeHost", "cuMemFreeHost"},
    {"cudaHostAlloc", "cuMemHostAlloc"},
    {"cudaHostRegister", "cuMemHostRegister"},
    {"cudaHostUnregister", "cuMemHostUnregister"},
    {"cudaMemset", "cuMemsetD8"},
    {"cudaMemcpyDefault", "cuMemcpy"},
    {"cudaMemcpyHostToDevice", "cuMemcpyHtoD"},
    {"cudaMemcpyDeviceToHost", "cuMemcpyDtoH"},
    {"cudaMemcpyDeviceToDevice", "cuMemcpyDtoD"},
    {"cudaStreamNonBlocking", "CU_STREAM_NON_BLOCKING"},
    {"cudaStreamCaptureModeRelaxed", "CU_STREAM_CAPTURE_MODE_RELAXED"},
    {"cudaEventDisableTiming", "CU_EVENT_DISABLE_TIMING"},
    {"cudaEventInterprocess", "CU_EVENT_INTERPROCESS"},
    {"cudaEventRecordExternal", "CU_EVENT_RECORD_EXTERNAL"},
    {"cudaEventWaitExternal", "CU_EVENT_WAIT_EXTERNAL"},
    {"cudaMemAdviseSetReadMostly", "CU_MEM_ADVISE_SET_READ_MOSTLY"},
    {"cudaMemPoolAttrReleaseThreshold", "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD"},
    {"cudaGraphInstantiateFlagAutoFreeOnLaunch", "CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH"},
    {"cudaDevAttrMultiProcessorCount", "CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT"},
    {"cudaDevAttrMaxSharedMemoryPerBlockOptin",
     "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"},
    {"cudaFuncAttributeMaxDynamicSharedMemorySize",
     "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"},
    {"cudaFuncAttributeNonPortableClusterSizeAllowed",
     "CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED"},
    {"cudaLimitMallocHeapSize", "CU_LIMIT_MALLOC_HEAP_SIZE"},
    {"cudaLimitDevRuntimePendingLaunchCount", "CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT"},
    {"cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY"},
    {"cudaErrorInitializationError", "CUDA_ERROR_NOT_INITIALIZED"},
    {"cudaErrorInvalidKernelImage", "CUDA_ERROR_INVALID_IMAGE"},
    {"cudaErrorDeviceUninitialized", "CUDA_ERROR_INVALID_CONTEXT"},
    {"cudaErrorMapBufferObjectFailed", "CUDA_ERROR_MAP_FAILED"},
    {"cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU"},
    {"cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE"},
    {"cudaErrorSymbolNotFound", "CUDA_ERROR_NOT_FOUND"},
    {"cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"},
};

// Functions whose names differ only in "cuda" and "cu".
static const char *const alike[] = {"DeviceCanAccessPeer",
                                    "DeviceGetAttribute",
                                    "EventRecord",
                                    "EventSynchronize",
                                    "FuncSetAttribute",
                                    "GraphNodeGetType",
                                    "IpcCloseMemHandle",
                                    "MemGetInfo",
                                    "MemPrefetchAsync",
                                    "Memcpy",
                                    "Memcpy2D",
                                    "MemcpyAsync",
                                    "MemcpyPeer",
                                    "OccupancyMaxActiveBlocksPerMultiprocessor",
                                    "StreamBeginCapture",
                                    "StreamCreate",
                                    "StreamEndCapture",
                                    "StreamSynchronize",
                                    "StreamWaitEvent"};

bool driver_terms_suit(const Profile *profile) {
    bool calls_driver = false;
    arreach(call, profile->calls) {
        if (call->api == API_RUNTIME) return false;
        calls_driver = true;
    }
    return calls_driver;
}

static bool starts_with_whole(const char *text, const char *start) {
    return text_starts_with(text, start) && !isalnum((unsigned char)text[strlen(start)]);
}

// CUDA_ERROR_INVALID_VALUE for cudaErrorInvalidValue.
static const char *error_in_capitals(Arena *arena, const char *name, size_t *length) {
    char capitals[128] = "";
    size_t used = 0;
    for (*length = 0; isalnum((unsigned char)name[*length]) && used + 3 < sizeof capitals;
         ++*length) {
        if (isupper((unsigned char)name[*length])) capitals[used++] = '_';
        capitals[used++] = (char)toupper((unsigned char)name[*length]);
    }
    return arena_printf(arena, "%s", capitals);
}

// What takes the place of the first `length` characters, or NULL.
static const char *driver_term_at(Arena *arena, const char *text, size_t *length) {
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (starts_with_whole(text, terms[i].from))
            return *length = strlen(terms[i].from), terms[i].to;
    *length = strlen("cuda");
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        if (starts_with_whole(text + *length, alike[i])) return "cu";
    return text_starts_with(text, "cudaError") ? error_in_capitals(arena, text, length) : NULL;
}

const char *driver_terms_apply(Arena *arena, const char *text) {
    const char *found;
    for (size_t done = 0, length; text && (found = strstr(text + done, "cuda"));) {
        size_t at = (size_t)(found - text);
        const char *term = driver_term_at(arena, found, &length);
        if (term) text = arena_printf(arena, "%.*s%s%s", (int)at, text, term, found + length);
        done = at + (term ? strlen(term) : length);
    }
    return text;
}
