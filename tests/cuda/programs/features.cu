// Uses each part of the runtime API as real programs do, and checks the results. It has no bugs.
#include <atomic>
#include <cooperative_groups.h>
#include <cstring>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.cuh"

__constant__ int table[4];
__managed__ int total = 100;

// Appends a digit, so the cell shows the order of the launches.
__global__ void append(int *cell, int digit) { *cell = *cell * 10 + digit; }
__global__ void wait_for(volatile int *flag) {
    while (!*flag) {
    }
}
__global__ void add_table() { atomicAdd(&total, table[threadIdx.x]); }
__global__ void speak() { printf("from the kernel\n"); }
__global__ void rotate(int *cells) {
    int next = cells[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
    cells[blockIdx.x] = next;
}
__global__ void paint(cudaSurfaceObject_t surface) {
    surf2Dwrite(float(threadIdx.y * 4 + threadIdx.x), surface, threadIdx.x * 4, threadIdx.y);
}
__global__ void sample(float *out, cudaTextureObject_t image, cudaTextureObject_t buffer) {
    *out = tex2D<float>(image, 2.0f, 1.5f) + tex1Dfetch<int>(buffer, 3);
}

static int *new_cells(int count = 1) {
    int *cells;
    OK(cudaMalloc(&cells, count * sizeof *cells));
    OK(cudaMemset(cells, 0, count * sizeof *cells));
    OK(cudaDeviceSynchronize());
    return cells;
}

static void properties() {
    cudaDeviceProp is;
    int value;
    OK(cudaGetDeviceProperties(&is, 0));
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    EXPECT(is.multiProcessorCount == value && is.warpSize == 32 && is.maxGridSize[2] == 65535);
    EXPECT(is.totalConstMem == 65536 && is.maxTexture3D[2] == 16384 && is.surfaceAlignment == 512);
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    EXPECT(is.sharedMemPerBlockOptin == (size_t)value && is.memoryPoolsSupported == 1);
    OK(cudaRuntimeGetVersion(&value));
    EXPECT(value / 1000 == CUDART_VERSION / 1000);
    char bus[32];
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    OK(cudaDeviceGetByPCIBusId(&value, bus));
    EXPECT(value == 0);
    printf("compute capability %d.%d\n", is.major, is.minor);
}

static void volumes() {
    int host[2][3][4], back[2][3][4] = {};
    for (int i = 0; i < 24; i++) host[i / 12][i / 4 % 3][i % 4] = i;
    cudaPitchedPtr device;
    OK(cudaMalloc3D(&device, make_cudaExtent(16, 3, 2)));
    OK(cudaMemset3D(device, 0, make_cudaExtent(16, 3, 2)));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(host, 16, 4, 3), copy.srcPos = make_cudaPos(4, 1, 0);
    copy.dstPtr = device, copy.extent = make_cudaExtent(8, 2, 2), copy.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&copy));
    OK(cudaMemcpy2D(back, 16, device.ptr, device.pitch, 16, 6, cudaMemcpyDeviceToHost));
    EXPECT(back[0][0][0] == 5 && back[1][1][1] == 22 && back[1][1][2] == 0 && back[1][2][0] == 0);
    OK(cudaFree(device.ptr));
}

static void host_memory() {
    static int registered[1024];
    int values[4] = {1, 2, 3, 4}, *mapped, *managed, *pooled;
    OK(cudaMemcpyToSymbolAsync(table, values, sizeof values));
    values[0] = 1000; // pageable memory has been read when the call returns
    add_table<<<1, 4>>>();
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    append<<<1, 1>>>(mapped + 7, 5);
    OK(cudaMallocManaged(&managed, 4));
    *managed = 1;
#if CUDART_VERSION < 13000
    OK(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation, 0));
    OK(cudaMemPrefetchAsync(managed, 4, 0));
#else
    OK(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation,
                     {cudaMemLocationTypeDevice, 0}));
    OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0));
#endif
    OK(cudaMallocAsync(&pooled, 4, 0));
    OK(cudaMemcpyAsync(pooled, managed, 4, cudaMemcpyDefault));
    append<<<1, 1>>>(pooled, 2);
    OK(cudaMemcpyAsync(managed, pooled, 4, cudaMemcpyDefault));
    OK(cudaFreeAsync(pooled, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(total == 110 && registered[7] == 5 && *managed == 12);
    int place = -5;
    OK(cudaMemRangeGetAttribute(&place, 4, cudaMemRangeAttributePreferredLocation, managed, 4));
    EXPECT(place == 0);
    OK(cudaHostUnregister(registered));
    OK(cudaFree(managed));
}

static void CUDART_CB append_on_host(void *cell) { *(int *)cell = *(int *)cell * 10 + 4; }

// The first stream is held up, so work that did not wait for it would come first.
static void ordering() {
    int *pinned;
    OK(cudaMallocHost(&pinned, 3 * sizeof *pinned));
    int *flag = pinned, *cell = pinned + 1, *other = pinned + 2;
    *flag = *cell = *other = 0;
    cudaStream_t held, blocking, free_running;
    cudaEvent_t event;
    OK(cudaStreamCreate(&held));
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    append<<<1, 1>>>(other, 0); // a GPU cannot load a kernel while another runs
    OK(cudaDeviceSynchronize());

    wait_for<<<1, 1, 0, held>>>(flag);
    append<<<1, 1, 0, held>>>(cell, 1);
    append<<<1, 1, 0, free_running>>>(other, 7);
    OK(cudaStreamSynchronize(free_running));
    EXPECT(*other == 7 && *cell == 0);
    append<<<1, 1, 0, cudaStreamLegacy>>>(cell, 2);
    append<<<1, 1, 0, blocking>>>(cell, 3);
    OK(cudaLaunchHostFunc(blocking, append_on_host, cell));
    OK(cudaEventRecord(event, blocking));
    OK(cudaStreamWaitEvent(free_running, event));
    append<<<1, 1, 0, free_running>>>(cell, 5);
    OK(cudaStreamDestroy(blocking));
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    OK(cudaStreamQuery(0));
#else
    EXPECT(cudaStreamQuery(0) == cudaErrorNotReady);
#endif
    usleep(2000);
    *(volatile int *)flag = 1;
    OK(cudaStreamSynchronize(free_running));
    EXPECT(*cell == 12345);
    OK(cudaFreeHost(pinned));
}

static void *append_in_thread(void *) {
    int *cell = new_cells();
    for (int digit = 1; digit <= 8; digit++) append<<<1, 1, 0, cudaStreamPerThread>>>(cell, digit);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    EXPECT(fetch(cell) == 12345678);
    OK(cudaFree(cell));
    return nullptr;
}

static void threads() {
    pthread_t all[4];
    for (pthread_t &thread : all) pthread_create(&thread, nullptr, append_in_thread, nullptr);
    for (pthread_t thread : all) pthread_join(thread, nullptr);
}

static cudaGraph_t capture(cudaStream_t stream, int *cell, int digit) {
    cudaStream_t side;
    cudaEvent_t event;
    cudaGraph_t graph;
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&event));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(cell, 1);
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    append<<<1, 1, 0, side>>>(cell, digit);
    OK(cudaEventRecord(event, side));
    OK(cudaStreamWaitEvent(stream, event));
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void captured_graphs() {
    int *cell = new_cells();
    cudaStream_t stream;
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo info;
    OK(cudaStreamCreate(&stream));
    cudaGraph_t graph = capture(stream, cell, 2);
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphDestroy(graph));
    EXPECT(fetch(cell) == 0);
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecUpdate(exec, capture(stream, cell, 3), &info));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(fetch(cell) == 1213);
    OK(cudaGraphExecDestroy(exec));
    OK(cudaFree(cell));
}

// A launch that is still running keeps the object, after its graphs have gone.
static void user_objects() {
    static std::atomic<int> destroyed, may_end;
    cudaUserObject_t object;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    cudaHostNodeParams host = {[](void *) {
        while (!may_end) usleep(100);
    }};
    OK(cudaUserObjectCreate(
        &object, nullptr, [](void *) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
    OK(cudaUserObjectRetain(object, 2));
    OK(cudaGraphRetainUserObject(graph, object, 2, cudaGraphUserObjectMove));
    OK(cudaGraphReleaseUserObject(graph, object, 1));
    OK(cudaUserObjectRelease(object, 1));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(exec, 0));
    OK(cudaGraphExecDestroy(exec));
    usleep(5000);
    EXPECT(destroyed == 0);
    may_end = 1;
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 10000 && !destroyed; i++) usleep(1000);
    EXPECT(destroyed == 1);
}

// The nodes are added in the reverse of their order.
static void built_graphs() {
    int *cell = new_cells(), digit = 6, result = 0;
    cudaGraph_t graph;
    cudaGraphNode_t nodes[4];
    cudaGraphExec_t exec;
    void *arguments[] = {&cell, &digit};
    cudaKernelNodeParams kernel = {(void *)append, 1, 1, 0, arguments};
    cudaMemsetParams fill = {cell, 0, 9, 4, 1, 1};
    cudaHostNodeParams host = {append_on_host, &result};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddHostNode(&nodes[3], graph, nullptr, 0, &host));
    OK(cudaGraphAddMemcpyNode1D(&nodes[2], graph, nullptr, 0, &result, cell, 4, cudaMemcpyDefault));
    OK(cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &kernel));
    OK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill));
#if CUDART_VERSION < 13000
    OK(cudaGraphAddDependencies(graph, nodes, nodes + 1, 3));
#else
    OK(cudaGraphAddDependencies(graph, nodes, nodes + 1, nullptr, 3));
#endif
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(result == 964);
    digit = 7;
    OK(cudaGraphExecKernelNodeSetParams(exec, nodes[1], &kernel));
    OK(cudaGraphLaunch(exec, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(result == 974);
    OK(cudaGraphKernelNodeGetParams(nodes[1], &kernel));
    EXPECT(*(int *)kernel.kernelParams[1] == 6);
    OK(cudaFree(cell));
}

static void cooperation() {
    int values[8] = {0, 1, 2, 3, 4, 5, 6, 7}, *cells = new_cells(8);
    void *arguments[] = {&cells};
    OK(cudaMemcpy(cells, values, sizeof values, cudaMemcpyHostToDevice));
    OK(cudaLaunchCooperativeKernel((void *)rotate, 8, 1, arguments));
    EXPECT(fetch(cells) == 1 && fetch(cells + 7) == 0);
    OK(cudaFree(cells));
}

static void textures() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc image = {}, buffer = {};
    cudaTextureDesc plain = {}, smooth = {};
    cudaSurfaceObject_t surface;
    cudaTextureObject_t of_image, of_buffer;
    int *cells = new_cells(4);
    OK(cudaMallocArray(&image.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore));
    buffer.resType = cudaResourceTypeLinear;
    buffer.res.linear = {cells, cudaCreateChannelDesc<int>(), 16};
    smooth.filterMode = cudaFilterModeLinear;
    OK(cudaCreateSurfaceObject(&surface, &image));
    OK(cudaCreateTextureObject(&of_image, &image, &smooth, nullptr));
    OK(cudaCreateTextureObject(&of_buffer, &buffer, &plain, nullptr));
    append<<<1, 1>>>(cells + 3, 100);
    paint<<<1, dim3(4, 4)>>>(surface);
    sample<<<1, 1>>>((float *)cells, of_image, of_buffer);
    EXPECT(fetch((float *)cells) == 105.5f);
    float corner[2];
    OK(cudaMemcpy2DFromArray(corner, 4, image.res.array.array, 12, 2, 4, 2,
                             cudaMemcpyDeviceToHost));
    EXPECT(corner[0] == 11 && corner[1] == 15);
    OK(cudaDestroyTextureObject(of_image));
    OK(cudaDestroyTextureObject(of_buffer));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(image.res.array.array));
    OK(cudaFree(cells));
}

static void peers() {
    int count, *first = new_cells();
    OK(cudaGetDeviceCount(&count));
    if (count > 1) {
        OK(cudaSetDevice(1));
        int *second = new_cells(), zeros[4];
        OK(cudaMemcpyFromSymbol(zeros, table, sizeof zeros));
        EXPECT(zeros[3] == 0); // each device has its own variables, but for managed ones
        OK(cudaDeviceEnablePeerAccess(0, 0));
        append<<<1, 1>>>(first, 8);
        OK(cudaMemcpyPeer(second, 1, first, 0, 4));
        EXPECT(fetch(second) == 8);
        OK(cudaFree(second));
        OK(cudaSetDevice(0));
        puts("peers");
    }
    OK(cudaFree(first));
}

// The child is forked before either process uses CUDA.
static void share_with_child() {
    struct {
        cudaIpcMemHandle_t memory;
        cudaIpcEventHandle_t event;
    } handles;
    int channel[2], *cell, status;
    cudaEvent_t event;
    EXPECT(pipe(channel) == 0);
    if (fork() == 0) {
        close(channel[1]);
        EXPECT(read(channel[0], &handles, sizeof handles) == sizeof handles);
        OK(cudaIpcOpenMemHandle((void **)&cell, handles.memory, cudaIpcMemLazyEnablePeerAccess));
        OK(cudaIpcOpenEventHandle(&event, handles.event));
        OK(cudaStreamWaitEvent(0, event));
        append<<<1, 1>>>(cell, 2);
        OK(cudaDeviceSynchronize());
        OK(cudaIpcCloseMemHandle(cell));
        exit(0);
    }
    cell = new_cells();
    OK(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
    OK(cudaIpcGetMemHandle(&handles.memory, cell));
    OK(cudaIpcGetEventHandle(&handles.event, event));
    append<<<1, 1>>>(cell, 1);
    OK(cudaEventRecord(event));
    EXPECT(write(channel[1], &handles, sizeof handles) == sizeof handles);
    EXPECT(wait(&status) > 0 && status == 0 && fetch(cell) == 12);
    OK(cudaFree(cell));
}

int main(int argc, char **argv) {
    if (argc > 1) nvtxMarkA(argv[1]);
    share_with_child();
    properties(), volumes(), host_memory(), ordering(), threads();
    captured_graphs(), built_graphs(), user_objects(), cooperation(), textures(), peers();
    speak<<<1, 1>>>();
    usleep(20000);
    puts("from the host");
    OK(cudaDeviceSynchronize());
    OK(cudaGetLastError());
}
