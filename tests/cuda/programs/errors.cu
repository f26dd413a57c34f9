// Misuses the runtime API in many ways, and prints each answer. With an argument, it makes that
// kind of fault instead, or lists the errors' names. ../recorded/errors*.txt hold what a GPU
// printed.
#include <cassert>
#include <cstring>
#include <initializer_list>

#include "show.cuh"

__device__ int counter = 7;
__constant__ float weights[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 5;
static int not_a_symbol;

__global__ void empty() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void store(int *to, int value) { *to = value; }
__global__ void tiled(int *to) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = to[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = tile[1023 - threadIdx.x];
}
__global__ void wait_for(volatile int *flag) {
    while (!*flag) {
    }
}
__global__ void allocating() { free(malloc(4)); }
// Needs more registers than a block of 1,024 threads can have.
__global__ void hungry(volatile float *cells) {
    float kept[80];
#pragma unroll
    for (int i = 0; i < 80; i++) kept[i] = cells[i];
#pragma unroll
    for (int i = 0; i < 80; i++) cells[i] = kept[79 - i];
}
__global__ void failing(int value) { assert(value == 0); }
__global__ void trapping() { __trap(); }
__global__ void wild_shared(int index, int *to) {
    extern __shared__ int cells[];
    *to = cells[index];
}

static void devices() {
    int value = 0;
    size_t size = 0;
    cudaDeviceProp properties;
    SHOW(cudaGetDeviceCount(nullptr));
    SHOW(cudaSetDevice(99));
    SHOW(cudaSetDevice(-1));
    SHOW(cudaGetDevice(nullptr));
    SHOW(cudaGetDeviceProperties(&properties, 99));
    SHOW(cudaGetDeviceProperties(nullptr, 0));
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
    SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
    VALUE(value);
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 99));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(99, 0));
    SHOW(cudaDeviceDisablePeerAccess(0));
    SHOW(cudaSetDeviceFlags(0x1000));
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    unsigned flags = 0;
    SHOW(cudaGetDeviceFlags(&flags));
    VALUE(flags);
    for (int limit = 0; limit <= cudaLimitMaxL2FetchGranularity; limit++) {
        if (limit == cudaLimitPrintfFifoSize) continue;
        size = 0;
        SHOW(cudaDeviceGetLimit(&size, (cudaLimit)limit));
        VALUE(size);
    }
    int least, greatest;
    SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    VALUE(least), VALUE(greatest);
    cudaSetDevice(99);
    cudaSetDevice(0);
    VALUE(cudaPeekAtLastError()), VALUE(cudaGetLastError()), VALUE(cudaGetLastError());
}

static void memory() {
    char *device, *pinned, *managed, *other = (char *)1;
    static char host[8192];
    size_t pitch = 0;
    SHOW(cudaMalloc((void **)nullptr, 4));
    SHOW(cudaMalloc(&other, 0));
    VALUE(other == nullptr);
    SHOW(cudaMalloc(&other, 1ull << 50));
    SHOW(cudaMallocManaged(&other, 0));
    SHOW(cudaMallocManaged(&other, 16, 0));
    SHOW(cudaMallocHost(&other, 0));
    SHOW(cudaHostAlloc(&other, 16, 0x100));
    SHOW(cudaMalloc(&device, 1000));
    SHOW(cudaMallocHost(&pinned, 1000));
    SHOW(cudaMallocManaged(&managed, 1000));
    VALUE((size_t)device % 256), VALUE((size_t)pinned % 256), VALUE((size_t)managed % 256);
    SHOW(cudaMallocPitch(&other, &pitch, 600, 3));
    VALUE(pitch);
    SHOW(cudaMemcpy2D(other, pitch, host, 100, 200, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(other, pitch, host, 600, 600, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(other, 100, 0, 200, 3));
    SHOW(cudaFree(other));
    SHOW(cudaFree(other));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(host));
    SHOW(cudaFree(device + 4));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaMemcpy(device, host, 1001, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, device + 500, 501, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned + 500, device, 501, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(pinned, device, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(managed, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 4, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(device, 0, 1001));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(pinned, 0, 4));
    SHOW(cudaMemset(nullptr, 0, 0));
    void *mapped;
    SHOW(cudaHostGetDevicePointer(&mapped, host, 0));
    SHOW(cudaHostGetDevicePointer(&mapped, pinned + 4, 0));
    VALUE(mapped == pinned + 4);
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostRegister(host + 4, 4, 0));
    SHOW(cudaHostRegister(pinned, 4, 0));
    SHOW(cudaHostUnregister(host + 4));
    SHOW(cudaHostUnregister(host));
    for (char *pointer : {device + 4, pinned + 4, managed + 4, host + 4}) {
        cudaPointerAttributes is;
        SHOW(cudaPointerGetAttributes(&is, pointer));
        VALUE(is.type), VALUE(is.device);
        VALUE(is.devicePointer == pointer), VALUE(is.hostPointer == pointer);
    }
    SHOW(cudaStreamAttachMemAsync(0, device, 0, cudaMemAttachGlobal));
    SHOW(cudaFreeAsync(device, 0));
    SHOW(cudaFreeAsync(nullptr, 0));
    SHOW(cudaMallocAsync(&device, 64, 0));
    SHOW(cudaFree(device));
    SHOW(cudaFree(managed));
    SHOW(cudaFreeHost(pinned));
}

static void symbols() {
    int value = 0;
    float many[8] = {};
    size_t size = 0;
    void *address;
    SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
    VALUE(value), VALUE(shared_with_host);
    SHOW(cudaMemcpyToSymbol(not_a_symbol, &value, 4));
    SHOW(cudaMemcpyToSymbol(weights, many, 32));
    SHOW(cudaMemcpyToSymbol(weights, many, 8, 12));
    SHOW(cudaMemcpyToSymbol(weights, many, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyFromSymbol(many, weights, 4, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyFromSymbol(&value, shared_with_host, 4));
    SHOW(cudaGetSymbolSize(&size, weights));
    VALUE(size);
    SHOW(cudaGetSymbolAddress(&address, not_a_symbol));
    SHOW(cudaGetSymbolAddress(&address, counter));
    SHOW(cudaFree(address));
}

static void launches() {
    int *cells, blocks = 0;
    cudaMalloc(&cells, 4096);
    SHOW_LAUNCH(empty<<<1, 2048>>>());
    SHOW_LAUNCH(empty<<<1, dim3(64, 32)>>>());
    SHOW_LAUNCH(empty<<<1, dim3(1, 1, 65)>>>());
    SHOW_LAUNCH(empty<<<0, 32>>>());
    SHOW_LAUNCH(empty<<<1, 0>>>());
    SHOW_LAUNCH(empty<<<dim3(1, 65536), 1>>>());
    SHOW_LAUNCH(bounded<<<1, 256>>>());
    SHOW_LAUNCH(empty<<<1, 1, 49152>>>());
    SHOW_LAUNCH(empty<<<1, 1, 49153>>>());
    SHOW_LAUNCH(tiled<<<1, 1024, 49152>>>(cells));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW_LAUNCH(tiled<<<1, 1024, 60000>>>(cells));
    SHOW(cudaLaunchKernel((void *)launches, 1, 1, nullptr, 0, 0));
    SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, 0));
    SHOW(cudaLaunchKernel((void *)empty, 1, 2048, nullptr, 0, 0));
    SHOW(cudaLaunchCooperativeKernel((void *)empty, 100000, 1024, nullptr));
    cudaFuncAttributes is;
    SHOW(cudaFuncGetAttributes(&is, (void *)launches));
    SHOW(cudaFuncGetAttributes(&is, tiled));
    VALUE(is.sharedSizeBytes), VALUE(is.maxThreadsPerBlock), VALUE(is.maxDynamicSharedSizeBytes);
    VALUE(is.ptxVersion), VALUE(is.binaryVersion), VALUE(is.preferredShmemCarveout);
    SHOW(cudaFuncGetAttributes(&is, bounded));
    VALUE(is.maxThreadsPerBlock), VALUE(is.maxDynamicSharedSizeBytes), VALUE(is.localSizeBytes);
    for (int threads : {0, 32, 96, 256, 1024, 2048}) {
        SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, threads, 20000));
        VALUE(blocks);
    }
    int grid = 0, block = 0;
    SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, tiled));
    VALUE(grid), VALUE(block);
    SHOW(cudaFree(cells));
}

static void streams() {
    cudaStream_t stream, free_running, after;
    cudaEvent_t begin, end, untimed;
    float ms;
    int *flag, value;
    SHOW(cudaStreamCreateWithFlags(&stream, 8));
    SHOW(cudaStreamDestroy(0));
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
    SHOW(cudaStreamCreateWithPriority(&stream, 0, -100));
    SHOW(cudaStreamGetPriority(stream, &value));
    VALUE(value);
    SHOW(cudaEventCreateWithFlags(&begin, 0x100));
    SHOW(cudaEventCreateWithFlags(&begin, cudaEventInterprocess));
    cudaEventCreate(&begin), cudaEventCreate(&end);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    SHOW(cudaEventQuery(begin));
    SHOW(cudaEventSynchronize(begin));
    SHOW(cudaStreamWaitEvent(stream, begin));
    SHOW(cudaEventElapsedTime(&ms, begin, end));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventDestroy(nullptr));
    cudaEventRecord(begin), cudaEventRecord(untimed), cudaDeviceSynchronize();
    SHOW(cudaEventElapsedTime(&ms, begin, untimed));
    SHOW(cudaEventElapsedTime(nullptr, begin, begin));
    SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));

    // While a kernel waits for the host, what is behind it is not ready, and the rest is.
    cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&after, cudaStreamNonBlocking);
    cudaMallocHost(&flag, 4);
    *flag = 0;
    wait_for<<<1, 1, 0, stream>>>(flag);
    cudaEventRecord(end, stream);
    cudaStreamWaitEvent(after, end);
    VALUE(cudaStreamQuery(stream)), VALUE(cudaGetLastError());
    SHOW(cudaEventQuery(end));
    SHOW(cudaEventElapsedTime(&ms, begin, end));
    SHOW(cudaStreamQuery(0));
    SHOW(cudaStreamQuery(after));
    SHOW(cudaStreamQuery(free_running));
    SHOW(cudaStreamSynchronize(free_running));
    *(volatile int *)flag = 1;
    SHOW(cudaStreamSynchronize(after));
    SHOW(cudaEventElapsedTime(&ms, begin, end));
    cudaFreeHost(flag);
}

static void CUDART_CB call_runtime(void *result) {
    void *memory;
    *(cudaError_t *)result = cudaMalloc(&memory, 4);
}

// Which of the calls without Async in their names return while their stream is held up.
static void blocking() {
    int *flag, *cells;
    cudaError_t in_callback = cudaSuccess;
    cudaMallocHost(&flag, 4), cudaMalloc(&cells, 8);
    // A GPU cannot load the kernels behind these calls while another runs.
    cudaMemset(cells, 0, 8), cudaMemcpy(cells + 1, cells, 4, cudaMemcpyDeviceToDevice);
    *flag = 0;
    wait_for<<<1, 1>>>(flag);
    SHOW(cudaMemset(cells, 1, 4));
    SHOW(cudaMemcpy(cells + 1, cells, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaStreamQuery(0));
    *(volatile int *)flag = 1;
    SHOW(cudaMemcpy(flag, cells + 1, 4, cudaMemcpyDeviceToHost));
    VALUE(*flag);
    SHOW(cudaLaunchHostFunc(0, call_runtime, &in_callback));
    SHOW(cudaDeviceSynchronize());
    SHOW(in_callback);
    cudaFreeHost(flag), cudaFree(cells);
}

static cudaError_t prefetch(const void *memory, size_t bytes, int device) {
#if CUDART_VERSION < 13000
    return cudaMemPrefetchAsync(memory, bytes, device);
#else
    return cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, device}, 0);
#endif
}

static void managed_and_pooled() {
    char *managed, *device, *pooled;
    int value = 0;
    cudaMallocManaged(&managed, 8192), cudaMalloc(&device, 64);
    SHOW(prefetch(managed, 8192, 0));
    SHOW(prefetch(managed, 0, 0));
    SHOW(prefetch(managed, 8192, 99));
    SHOW(prefetch(device, 64, 0));
    SHOW(prefetch(nullptr, 64, 0));
    SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachHost));
    SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(0, managed, 0, 0x100));
    SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, device, 64));
    SHOW(cudaMemRangeGetAttribute(&value, 2, cudaMemRangeAttributeReadMostly, managed, 64));
    SHOW(cudaMallocAsync(&pooled, 0, 0));
    VALUE(pooled == nullptr);
    SHOW(cudaMallocAsync(&pooled, 1ull << 50, 0));
    SHOW(cudaFreeAsync(device + 4, 0));
    SHOW(cudaFreeAsync(managed, 0));
    cudaMemPool_t pool;
    unsigned long long used = 0;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMallocAsync(&pooled, 4096, 0);
    SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    VALUE(used >= 4096);
    SHOW(cudaFreeAsync(pooled, 0));
    SHOW(cudaMemPoolDestroy(pool));
    cudaFree(managed), cudaFree(device);
}

static void limits() {
    size_t size = 0;
    cudaFuncAttributes is;
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    cudaDeviceGetLimit(&size, cudaLimitStackSize), VALUE(size);
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
    SHOW(cudaDeviceSetLimit((cudaLimit)77, 1));
    SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), VALUE(size);
    SHOW_LAUNCH(allocating<<<1, 1>>>());
    SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    SHOW(cudaFuncGetAttributes(&is, hungry));
    VALUE(is.maxThreadsPerBlock < 1024), VALUE(is.numRegs > 64);
    SHOW_LAUNCH(hungry<<<1, 1024>>>(nullptr));
}

static void captures() {
    cudaStream_t stream, side;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t fork;
    cudaStreamCaptureStatus status;
    int *cell, value;
    size_t count = 0;
    cudaMalloc(&cell, 4);
    cudaStreamCreate(&stream), cudaStreamCreate(&side), cudaEventCreate(&fork);
    const cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    SHOW(cudaStreamBeginCapture(cudaStreamLegacy, mode));
    SHOW(cudaStreamEndCapture(stream, &graph));
    for (int mistake = 0; mistake < 8; mistake++) {
        cudaStreamBeginCapture(stream, mode);
        store<<<1, 1, 0, stream>>>(cell, 1);
        int *more;
        if (mistake == 0) SHOW(cudaStreamBeginCapture(stream, mode));
        if (mistake == 1) SHOW(cudaStreamSynchronize(stream));
        if (mistake == 2) SHOW(cudaMemcpy(&value, cell, 4, cudaMemcpyDeviceToHost));
        if (mistake == 3) SHOW(cudaMalloc(&more, 4));
        if (mistake == 4) SHOW(cudaDeviceSynchronize());
        if (mistake == 5) SHOW(cudaStreamQuery(stream));
        if (mistake >= 6) cudaEventRecord(fork, stream);
        if (mistake == 6) SHOW(cudaEventSynchronize(fork));
        if (mistake == 7) cudaStreamWaitEvent(side, fork), store<<<1, 1, 0, side>>>(cell, 2);
        SHOW(cudaStreamIsCapturing(stream, &status));
        VALUE(status);
        SHOW_LAUNCH(store<<<1, 1, 0, stream>>>(cell, 3));
        SHOW(cudaStreamEndCapture(stream, &graph));
        VALUE(graph != nullptr);
    }
    cudaGraphNode_t first, second;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
    cudaGraphAddEmptyNode(&second, graph, &first, 1);
    SHOW(cudaGraphGetRootNodes(graph, nullptr, &count));
    VALUE(count);
    SHOW(cudaGraphAddEmptyNode(&second, graph, nullptr, 1));
    cudaKernelNodeParams params;
    SHOW(cudaGraphKernelNodeGetParams(first, &params));
    SHOW(cudaGraphInstantiate(&exec, nullptr, 0));
    SHOW(cudaGraphLaunch(nullptr, stream));
    cudaGraphExecUpdateResultInfo info;
    SHOW(cudaGraphInstantiate(&exec, graph, 0));
    cudaGraphAddEmptyNode(&second, graph, &first, 1);
    SHOW(cudaGraphExecUpdate(exec, graph, &info));
    VALUE(info.result);
    cudaMemsetParams fill = {cell, 0, 9, 3, 1, 1};
    SHOW(cudaGraphAddMemsetNode(&second, graph, nullptr, 0, &fill));
    params = {(void *)empty, 1, 2048};
    SHOW(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &params));
    SHOW(cudaGraphExecDestroy(exec));
    SHOW(cudaGraphDestroy(graph));
}

static void arrays() {
    cudaArray_t array;
    static float host[64 * 64];
    cudaChannelFormatDesc one = cudaCreateChannelDesc<float>();
    cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    SHOW(cudaMallocArray(&array, &three, 8, 8));
    SHOW(cudaMallocArray(&array, &one, 0, 8));
    SHOW(cudaMallocArray(&array, &one, 1 << 20, 8));
    SHOW(cudaMalloc3DArray(&array, &one, make_cudaExtent(8, 8, 5), cudaArrayCubemap));
    SHOW(cudaMallocArray(&array, &one, 8, 8));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 64, 64, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 1, host, 32, 32, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 8, cudaMemcpyDeviceToHost));
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    resource.res.array.array = array;
    sampling.readMode = cudaReadModeNormalizedFloat;
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    SHOW(cudaFreeArray(array));
    cudaChannelFormatDesc whole = cudaCreateChannelDesc<int>();
    cudaMallocArray(&resource.res.array.array, &whole, 8, 8);
    sampling.readMode = cudaReadModeElementType, sampling.filterMode = cudaFilterModeLinear;
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaFreeArray(nullptr));
}

static void fault(const char *kind) {
    int *cell, value;
    cudaMalloc(&cell, 64);
    if (!strcmp(kind, "address")) store<<<1, 1>>>(nullptr, 1);
    if (!strcmp(kind, "misaligned")) store<<<1, 1>>>((int *)((char *)cell + 1), 1);
    if (!strcmp(kind, "assert")) failing<<<1, 1>>>(1);
    if (!strcmp(kind, "trap")) trapping<<<1, 1>>>();
    if (!strcmp(kind, "shared")) wild_shared<<<1, 1, 64>>>(1 << 20, cell);
    VALUE(cudaDeviceSynchronize()), VALUE(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&cell, 4));
    SHOW(cudaMemcpy(&value, cell, 4, cudaMemcpyDeviceToHost));
    SHOW_LAUNCH(empty<<<1, 1>>>());
    SHOW(cudaStreamQuery(0));
    SHOW(cudaGetDeviceCount(&value));
    SHOW(cudaGetDevice(&value));
    SHOW(cudaSetDevice(0));
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
    SHOW(cudaFree(nullptr));
    SHOW(cudaDeviceReset());
}

static void names() {
    for (int number = 0; number <= cudaErrorUnknown; number++) {
        cudaError_t code = (cudaError_t)number;
        if (!strncmp(cudaGetErrorName(code), "cuda", 4))
            printf("%d %s %s\n", number, cudaGetErrorName(code), cudaGetErrorString(code));
    }
}

int main(int argc, char **argv) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc > 1 && !strcmp(argv[1], "names")) return names(), 0;
    if (argc > 1) return fault(argv[1]), 0;
    devices(), memory(), symbols(), launches(), streams(), blocking();
    managed_and_pooled(), limits(), captures(), arrays();
    SHOW(cudaDeviceReset());
    int value = 0;
    SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
    VALUE(value);
}
