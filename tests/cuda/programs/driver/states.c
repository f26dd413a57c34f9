// Calls of every family, in each state that may refuse them.
#include "show.h"

// These belong to the primary context, whichever is current.
static CUstream stream;
static CUevent event;
static CUfunction function;
static CUlibrary library;
static CUkernel unbound;
static CUmemoryPool pool;
static CUgraph graph;
static CUgraphExec executable;
static CUarray array;
static CUdeviceptr managed, spare;
static void *pinned, *spare_pinned;
static const CUDA_ARRAY_DESCRIPTOR square = {8, 8, CU_AD_FORMAT_FLOAT, 1};

static void make_objects(void) {
    start();
    function = kernel("empty");
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(cuEventRecord(event, stream));
    MUST(cuLibraryLoadFromFile(&library, "kernels.fatbin", 0, 0, 0, 0, 0, 0));
    MUST(cuLibraryGetKernel(&unbound, library, "empty"));
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphInstantiate(&executable, graph, 0));
    MUST(cuArrayCreate(&array, &square));
    MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
    MUST(cuMemAlloc(&spare, 64));
    MUST(cuMemAllocHost(&pinned, 64));
    MUST(cuMemAllocHost(&spare_pinned, 64));
    MUST(cuCtxSynchronize());
}

static void ask_of_devices_and_contexts(void) {
    char name[64];
    CUcontext context;
    CUuuid uuid;
    unsigned long long id;
    CUfunc_cache cache;
    SHOW(cuDriverGetVersion(&number));
    SHOW(cuGetProcAddress("cuInit", &pointer, 12000, 0, NULL));
    SHOW(cuDeviceGetCount(&number));
    SHOW(cuDeviceGet(&number, 0));
    SHOW(cuDeviceGetName(name, 64, 0));
    SHOW(cuDeviceGetUuid(&uuid, 0));
    SHOW(cuDeviceTotalMem(&size, 0));
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
    SHOW(cuDeviceCanAccessPeer(&number, 0, 0));
    SHOW(cuDevicePrimaryCtxGetState(0, &flags, &number));
    GET(context != NULL, cuCtxGetCurrent(&context));
    SHOW(cuCtxGetDevice(&number));
    SHOW(cuCtxGetFlags(&flags));
    SHOW(cuCtxGetId(NULL, &id));
    SHOW(cuCtxGetId(primary, &id));
    SHOW(cuCtxGetApiVersion(NULL, &flags));
    SHOW(cuCtxGetApiVersion(primary, &flags));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
    SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024));
    SHOW(cuCtxGetCacheConfig(&cache));
    SHOW(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_NONE));
    SHOW(cuCtxGetStreamPriorityRange(&number, &number));
}

static void ask_of_code(void) {
    CUmodule loaded;
    CUfunction found;
    CUlibrary other;
    CUkernel named;
    CUlinkState link;
    CUmoduleLoadingMode mode;
    SHOW(cuModuleGetLoadingMode(&mode));
    SHOW(cuModuleLoad(&loaded, "kernels.fatbin"));
    SHOW(cuModuleGetFunction(&found, module, "empty"));
    SHOW(cuModuleGetGlobal(&address, &size, module, "counter"));
    SHOW(cuModuleGetFunctionCount(&flags, module));
    SHOW(cuLinkCreate(0, NULL, NULL, &link));
    SHOW(cuLibraryLoadFromFile(&other, "kernels.fatbin", 0, 0, 0, 0, 0, 0));
    SHOW(cuLibraryGetKernel(&named, library, "store"));
    SHOW(cuLibraryGetKernelCount(&flags, library));
    SHOW(cuLibraryGetModule(&loaded, library));
    SHOW(cuLibraryGetGlobal(&address, &size, library, "counter"));
    SHOW(cuLibraryGetManaged(&address, &size, library, "shared_with_host"));
    SHOW(cuKernelGetFunction(&found, unbound));
    SHOW(cuKernelGetName(&text, unbound));
    SHOW(cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, unbound, 0));
    SHOW(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8, unbound, 0));
    SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8));
    SHOW(cuFuncGetName(&text, function));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, function, 32, 0));
    SHOW(run(function, NULL, NULL));
    SHOW(run(function, stream, NULL));
    SHOW(run((CUfunction)unbound, NULL, NULL));
    SHOW(run((CUfunction)unbound, stream, NULL));
}

static void ask_of_memory(void) {
    static char page[4096] __attribute__((aligned(4096)));
    CUarray made;
    CUDA_ARRAY_DESCRIPTOR described;
    CUmemoryPool found;
    CUmemAllocationProp wanted = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device};
    CUmemGenericAllocationHandle handle;
    SHOW(cuMemGetInfo(&size, &size));
    SHOW(cuMemAlloc(&address, 64));
    SHOW(cuMemAllocPitch(&address, &size, 64, 2, 4));
    SHOW(cuMemAllocManaged(&address, 64, CU_MEM_ATTACH_GLOBAL));
    SHOW(cuMemAllocHost(&pointer, 64));
    SHOW(cuMemHostAlloc(&pointer, 64, CU_MEMHOSTALLOC_PORTABLE));
    SHOW(cuMemHostRegister(page, sizeof page, 0));
    SHOW(cuMemHostGetDevicePointer(&address, pinned, 0));
    SHOW(cuMemHostGetFlags(&flags, pinned));
    SHOW(cuMemGetAddressRange(&address, &size, cells));
    SHOW(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, cells));
    SHOW(cuPointerGetAttribute(&address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, cells));
    SHOW(cuMemcpyHtoD(cells, &number, 4));
    SHOW(cuMemcpyDtoH(&number, cells, 4));
    SHOW(cuMemcpy(cells + 8, cells, 4));
    SHOW(cuMemcpyHtoDAsync(cells, pinned, 4, NULL));
    SHOW(cuMemcpyHtoDAsync(cells, pinned, 4, stream));
    SHOW(cuMemcpyPeer(cells + 8, primary, cells, primary, 4));
    SHOW(cuMemsetD8(cells, 0, 4));
    SHOW(cuMemsetD8Async(cells, 0, 4, stream));
    SHOW(cuMemPrefetchAsync(managed, 4096, on_device, 0, stream));
    SHOW(cuMemAdvise(managed, 4096, CU_MEM_ADVISE_SET_READ_MOSTLY, on_device));
    SHOW(cuDeviceGetDefaultMemPool(&found, 0));
    SHOW(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &size));
    SHOW(cuMemAllocAsync(&address, 64, NULL));
    SHOW(cuMemAllocAsync(&address, 64, stream));
    SHOW(cuMemAllocFromPoolAsync(&address, 64, pool, stream));
    SHOW(cuArrayCreate(&made, &square));
    SHOW(cuArrayGetDescriptor(&described, array));
    SHOW(cuMemGetAllocationGranularity(&size, &wanted, 0));
    SHOW(cuMemAddressReserve(&address, 2 * MIB, 0, 0, 0));
    SHOW(cuMemCreate(&handle, 2 * MIB, &wanted, 0));
}

static void ask_of_work(void) {
    static int calls;
    CUstream made;
    CUevent other;
    CUcontext context;
    CUgraph second;
    CUgraphNode node;
    CUgraphExec again;
    CUstreamCaptureStatus status;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    float time;
    SHOW(cuStreamCreate(&made, 0));
    SHOW(cuStreamSynchronize(NULL));
    SHOW(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuStreamQuery(NULL));
    SHOW(cuStreamQuery(stream));
    SHOW(cuStreamGetFlags(stream, &flags));
    SHOW(cuStreamGetCtx(NULL, &context));
    GET(context == primary, cuStreamGetCtx(stream, &context));
    SHOW(cuStreamIsCapturing(NULL, &status));
    SHOW(cuStreamIsCapturing(stream, &status));
    SHOW(cuThreadExchangeStreamCaptureMode(&mode));
    SHOW(cuEventCreate(&other, 0));
    SHOW(cuEventRecord(event, NULL));
    SHOW(cuEventRecord(event, stream));
    SHOW(cuEventSynchronize(event));
    SHOW(cuEventQuery(event));
    SHOW(cuEventElapsedTime(&time, event, event));
    SHOW(cuStreamWaitEvent(NULL, event, 0));
    SHOW(cuStreamWaitEvent(stream, event, 0));
    SHOW(cuLaunchHostFunc(stream, increment, &calls));
    SHOW(cuGraphCreate(&second, 0));
    SHOW(cuGraphAddEmptyNode(&node, graph, NULL, 0));
    SHOW(cuGraphInstantiate(&again, graph, 0));
    SHOW(cuGraphLaunch(executable, stream));
}

static void ask_everything(void) {
    ask_of_devices_and_contexts();
    ask_of_code();
    ask_of_memory();
    ask_of_work();
    SHOW(cuMemFree(0));
    SHOW(cuMemFree(spare));
    SHOW(cuMemFreeHost(spare_pinned));
    SHOW(cuArrayDestroy(array));
    SHOW(cuGraphExecDestroy(executable));
    SHOW(cuGraphDestroy(graph));
    SHOW(cuEventDestroy(event));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuModuleUnload(module));
    SHOW(cuLibraryUnload(library));
}

GROUP(before_init) {
    CUcontext context;
    ask_everything();
    SHOW(cuDevicePrimaryCtxRetain(&context, 0));
    SHOW(cuCtxCreate(&context, NULL, 0, 0));
    SHOW(cuCtxSetCurrent(NULL));
    SHOW(cuCtxPopCurrent(&context));
    SHOW(cuInit(1));
    SHOW(cuDeviceGetCount(&number));
    SHOW(cuInit(0));
    SHOW(cuInit(0));
    SHOW(cuInit(1));
}

GROUP(no_context) {
    make_objects();
    MUST(cuCtxSetCurrent(NULL));
    ask_everything();
}

GROUP(other_context) {
    CUcontext other;
    make_objects();
    MUST(cuCtxCreate(&other, NULL, 0, 0));
    ask_everything();
}

static CUcontext doomed;
static void destroy_doomed(void) { SHOW(cuCtxDestroy(doomed)); }

GROUP(destroyed_context) {
    make_objects();
    MUST(cuCtxCreate(&doomed, NULL, 0, 0));
    in_thread(destroy_doomed);
    ask_everything();
    GET(doomed != primary, cuCtxPopCurrent(&doomed));
    SHOW(cuCtxSynchronize());
}

GROUP(after_fault) {
    make_objects();
    SHOW(run(kernel("store"), NULL, ARGS(&(CUdeviceptr){8}, &number)));
    SHOW(cuCtxSynchronize());
    ask_everything();
    SHOW(cuCtxPopCurrent(NULL));
    SHOW(cuCtxPushCurrent(primary));
    SHOW(cuDevicePrimaryCtxRelease(0));
}

static void show_fault(const char *name, void **arguments) {
    SHOW(run(kernel(name), NULL, arguments));
    SHOW(cuStreamSynchronize(NULL));
    SHOW(cuMemAlloc(&address, 4));
    SHOW(cuCtxSynchronize());
}

GROUP(trap) { start(), show_fault("trapping", NULL); }
GROUP(assertion) { start(), show_fault("failing", ARGS(&(int){1})); }
GROUP(misaligned) { start(), show_fault("store", ARGS(&(CUdeviceptr){cells + 1}, &number)); }
