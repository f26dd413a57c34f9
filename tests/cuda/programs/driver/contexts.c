// Contexts, the threads' stacks of them, and what the runtime shares with them.
#include <cuda_runtime_api.h>

#include "show.h"

static CUcontext first, second, got;

static CUcontext current(void) {
    CUcontext context = NULL;
    MUST(cuCtxGetCurrent(&context));
    return context;
}

static void show_primary_state(void) {
    MUST(cuDevicePrimaryCtxGetState(0, &flags, &number));
    printf("  primary: flags %u, active %d\n", flags, number);
}

GROUP(primary_context) {
    MUST(cuInit(0));
    show_primary_state();
    SHOW(cuDevicePrimaryCtxGetState(99, &flags, &number));
    SHOW(cuDevicePrimaryCtxGetState(0, NULL, &number));
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(cuDevicePrimaryCtxRelease(99));
    SHOW(cuDevicePrimaryCtxReset(0));
    SHOW(cuDevicePrimaryCtxReset(99));
    SHOW(cuDevicePrimaryCtxRetain(NULL, 0));
    SHOW(cuDevicePrimaryCtxRetain(&first, 99));
    SHOW(cuDevicePrimaryCtxSetFlags(0, 0x1000));
    SHOW(cuDevicePrimaryCtxSetFlags(0, 3));
    SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_MAP_HOST));
    SHOW(cuDevicePrimaryCtxSetFlags(99, 0));
    SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    show_primary_state();
    GET(current() == NULL, cuDevicePrimaryCtxRetain(&first, 0));
    show_primary_state();
    GET(first == second, cuDevicePrimaryCtxRetain(&second, 0));
    SHOW(cuCtxSetCurrent(first));
    GET(flags, cuCtxGetFlags(&flags));
    SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    GET(flags, cuCtxGetFlags(&flags));
    GET(flags, cuCtxGetApiVersion(first, &flags));
    SHOW(cuCtxDestroy(first));
    MUST(cuMemAlloc(&cells, 64));
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(cuMemsetD8(cells, 0, 64));
    GET(current() == first, cuDevicePrimaryCtxRelease(0));
    show_primary_state();
    SHOW(cuMemAlloc(&address, 64));
    SHOW(cuCtxGetDevice(&number));
    SHOW(cuCtxSynchronize());
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(cuCtxSetCurrent(first));
    SHOW(cuCtxPushCurrent(first));
    GET(first == second, cuDevicePrimaryCtxRetain(&second, 0));
    show_primary_state();
    SHOW(cuMemFree(cells));
    SHOW(cuMemAlloc(&cells, 64));
    SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    GET(current() == first, cuDevicePrimaryCtxReset(0));
    show_primary_state();
    SHOW(cuMemAlloc(&address, 64));
    SHOW(cuCtxSynchronize());
    GET(first == second, cuDevicePrimaryCtxRetain(&second, 0));
    SHOW(cuMemFree(cells));
    GET(size, cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
    SHOW(cuDevicePrimaryCtxRelease(0));
    show_primary_state();
    SHOW(cuDevicePrimaryCtxRelease(0));
    show_primary_state();
    SHOW(cuDevicePrimaryCtxRelease(0));
}

static void share_first(void) {
    VALUE(current() == NULL);
    SHOW(cuMemsetD8(cells, 1, 4));
    SHOW(cuCtxPushCurrent(first));
    SHOW(cuMemsetD8(cells, 1, 4));
}

GROUP(context_stack) {
    unsigned long long id, other_id;
    MUST(cuInit(0));
    SHOW(cuCtxCreate(NULL, NULL, 0, 0));
    SHOW(cuCtxCreate(&first, NULL, 0, 99));
    SHOW(cuCtxCreate(&first, NULL, 0x1000, 0));
    SHOW(cuCtxCreate(&first, NULL, 3, 0));
    SHOW(cuCtxPopCurrent(&got));
    SHOW(cuCtxPushCurrent(NULL));
    SHOW(cuCtxSetCurrent(NULL));
    SHOW(cuCtxDestroy(NULL));
    SHOW(cuCtxGetCurrent(NULL));
    GET(current() == first, cuCtxCreate(&first, NULL, CU_CTX_SCHED_SPIN | CU_CTX_MAP_HOST, 0));
    GET(flags, cuCtxGetFlags(&flags));
    show_primary_state();
    MUST(cuMemAlloc(&cells, 64));
    GET(current() == second, cuCtxCreate(&second, &(CUctxCreateParams){0}, 0, 0));
    GET(flags, cuCtxGetFlags(&flags));
    MUST(cuCtxGetId(first, &id));
    GET(id == other_id, cuCtxGetId(NULL, &other_id));
    GET(got == second && current() == first, cuCtxPopCurrent(&got));
    SHOW(cuCtxPushCurrent(first));
    SHOW(cuCtxPushCurrent(second));
    GET(current() == first, cuCtxSetCurrent(NULL));
    GET(current() == second, cuCtxSetCurrent(second));
    GET(current() == first, cuCtxPopCurrent(NULL));
    in_thread(share_first);
    VALUE(peek(cells));
    SHOW(cuCtxEnablePeerAccess(first, 0));
    SHOW(cuCtxEnablePeerAccess(second, 1));
    SHOW(cuCtxDisablePeerAccess(second));
    SHOW(cuCtxEnablePeerAccess(second, 0));
    SHOW(cuCtxEnablePeerAccess(NULL, 0));
    SHOW(cuCtxPushCurrent(second));
    MUST(cuMemAlloc(&address, 64));
    GET(peek(address), cuMemcpyPeer(address, second, cells, first, 4));
    GET(current() == first, cuCtxDestroy(second));
    SHOW(cuMemFree(address));
    SHOW(cuCtxGetApiVersion(second, &flags));
    SHOW(cuCtxPushCurrent(first));
    GET(current() == first, cuCtxDestroy(first));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxPopCurrent(&got));
    SHOW(cuCtxPopCurrent(&got));
}

GROUP(context_settings) {
    CUfunc_cache cache;
    CUsharedconfig banks;
    CUevent event;
    int least, greatest;
    start();
    for (int limit = 0; limit <= CU_LIMIT_PERSISTING_L2_CACHE_SIZE; limit++)
        if (limit != CU_LIMIT_PRINTF_FIFO_SIZE) GET(size, cuCtxGetLimit(&size, limit));
    SHOW(cuCtxGetLimit(&size, 99));
    SHOW(cuCtxGetLimit(NULL, CU_LIMIT_STACK_SIZE));
    SHOW(cuCtxSetLimit(99, 1));
    SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1ul << 30));
    SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2001));
    GET(size, cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
    SHOW(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 * MIB));
    GET(size, cuCtxGetLimit(&size, CU_LIMIT_MALLOC_HEAP_SIZE));
    GET(cache, cuCtxGetCacheConfig(&cache));
    SHOW(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
    GET(cache, cuCtxGetCacheConfig(&cache));
    SHOW(cuCtxSetCacheConfig(99));
    GET(banks, cuCtxGetSharedMemConfig(&banks));
    SHOW(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    GET(least * 100 + greatest, cuCtxGetStreamPriorityRange(&least, &greatest));
    SHOW(cuCtxGetStreamPriorityRange(NULL, NULL));
    GET(flags, cuCtxGetFlags(&flags));
    SHOW(cuCtxSetFlags(CU_CTX_SCHED_YIELD));
    GET(flags, cuCtxGetFlags(&flags));
    SHOW(cuCtxSetFlags(0x1000));
    SHOW(cuCtxGetFlags(NULL));
    SHOW(cuCtxGetDevice(NULL));
    SHOW(cuCtxGetId(NULL, NULL));
    SHOW(cuCtxResetPersistingL2Cache());
    SHOW(cuCtxSynchronize_v2(primary));
    SHOW(cuCtxSynchronize_v2(NULL));
    MUST(cuEventCreate(&event, 0));
    SHOW(cuCtxRecordEvent(primary, event));
    SHOW(cuCtxWaitEvent(primary, event));
    SHOW(cuEventSynchronize(event));
}

void store(int *to, int value);
const void *runtime_counter(void);

static void use_runtime_in_new_thread(void) {
    GET(current() == NULL, cudaGetDevice(&number));
    GET(current() == first, cudaFree(NULL));
}

// The runtime's codes are shown by the driver's names for the same numbers.
GROUP(with_runtime) {
    const dim3 one = {1, 1, 1};
    CUstream stream;
    CUevent event;
    CUfunction function;
    CUkernel unbound;
    GET(current() == NULL, cudaGetDeviceCount(&number));
    show_primary_state();
    GET(current() != NULL, cudaMalloc(&pointer, 64));
    show_primary_state();
    GET(first == current(), cuDevicePrimaryCtxRetain(&first, 0));
    SHOW(cuDevicePrimaryCtxRelease(0));
    in_thread(use_runtime_in_new_thread);
    cells = ADDRESS(pointer);
    SHOW(cuMemsetD32(cells, 3, 16));
    GET(number, cudaMemcpy(&number, pointer, 4, cudaMemcpyDefault));
    MUST(cudaStreamCreate(&stream));
    MUST(cuEventCreate(&event, 0));
    GET(got == first, cuStreamGetCtx(stream, &got));
    SHOW(cudaEventRecord(event, stream));
    SHOW(cuEventSynchronize(event));
    SHOW(cudaGetFuncBySymbol(&function, store));
    GET(peek(cells), run(function, stream, ARGS(&cells, &(int){4})));
    SHOW(cudaGetKernel(&unbound, store));
    GET(peek(cells), run((CUfunction)unbound, stream, ARGS(&cells, &(int){5})));
    GET(peek(cells), cudaLaunchKernel(unbound, one, one, ARGS(&cells, &(int){6}), 0, stream));
    GET(strcmp(text, "store"), cuFuncGetName(&text, function));
    GET(peek(ADDRESS(pointer)), cudaGetSymbolAddress(&pointer, runtime_counter()));
    SHOW(cuMemAlloc(&address, 0));
    SHOW(cudaGetLastError());
    MUST(cuMemAlloc(&address, 64));
    SHOW(cudaFree((void *)address));
    SHOW(cuMemFree(cells));
    SHOW(cuStreamDestroy(stream));
    SHOW(cudaEventDestroy(event));

    MUST(cuCtxCreate(&second, NULL, 0, 0));
    GET(current() == second, cudaMalloc(&pointer, 64));
    cells = ADDRESS(pointer);
    GET(got == second, cuPointerGetAttribute(&got, CU_POINTER_ATTRIBUTE_CONTEXT, cells));
    GET(peek(cells), cudaLaunchKernel(store, one, one, ARGS(&cells, &(int){7}), 0, NULL));
    GET(current() == first, cudaSetDevice(0));
    GET(current() == first, cuCtxPopCurrent(&got));
    VALUE(current() == NULL);
    SHOW(cuCtxDestroy(second));
    GET(current() == first, cudaMalloc(&pointer, 64));
    GET(current() == first, cudaDeviceReset());
    show_primary_state();
    SHOW(cuMemAlloc(&address, 64));
    GET(current() == first, cudaFree(NULL));
    SHOW(cuMemAlloc(&address, 64));
    SHOW(cuDevicePrimaryCtxReset(0));
    SHOW(cudaMalloc(&pointer, 64));
    show_primary_state();
}

GROUP(runtime_libraries) {
    const dim3 one = {1, 1, 1};
    cudaLibrary_t library;
    cudaKernel_t found;
    struct cudaFuncAttributes attributes;
    start();
    SHOW(cudaLibraryLoadFromFile(&library, "kernels.fatbin", 0, 0, 0, 0, 0, 0));
    SHOW(cudaLibraryGetKernel(&found, library, "nothing"));
    SHOW(cudaLibraryGetKernel(&found, library, "store"));
    GET(peek(cells), cudaLaunchKernel(found, one, one, ARGS(&cells, &(int){6}), 0, NULL));
    GET(attributes.maxThreadsPerBlock, cudaFuncGetAttributes(&attributes, found));
    GET(size, cudaLibraryGetGlobal(&pointer, &size, library, "weights"));
    GET(*(int *)pointer, cudaLibraryGetManaged(&pointer, &size, library, "shared_with_host"));
    GET(flags, cudaLibraryGetKernelCount(&flags, library));
    SHOW(cudaLibraryUnload(library));
    SHOW(cudaLibraryLoadData(&library, file_bytes("kernels.ptx"), 0, 0, 0, 0, 0, 0));
    SHOW(cuLibraryUnload(library));
}
