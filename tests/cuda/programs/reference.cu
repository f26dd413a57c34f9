// Tests what the runtime's reference promises of graphs, waits, attributes and advice. It needs
// compute capability 9.0. With an argument, it lists the devices instead.
#include <cstring>
#include <initializer_list>

#include "expect.cuh"

#define FAILS(error, ...) (EXPECT((__VA_ARGS__) == error), (void)cudaGetLastError())

__constant__ float weights[100];
__managed__ char pages[3 * 4096];

__global__ void store(int *to, int value) { *to = value; }
__global__ void copy(int *to, const int *from) { *to = *from; }
__global__ void weigh(float *to) { *to = weights[threadIdx.x]; }
__global__ void elsewhere(int *to) { *to = 1; }
__global__ void wait_for(volatile int *flag) {
    while (!*flag) continue;
}
__global__ void slowly_add(volatile int *cell) {
    int before = *cell;
    for (int i = 0; i < 200000; i++) cell[1] = i;
    *cell = before + 1;
}
__global__ void cluster_size(int *to) {
    int blocks;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
    atomicExch(to, blocks);
}
__global__ void __cluster_dims__(2, 1, 1) paired() {}

static const cudaStreamCaptureMode GLOBAL = cudaStreamCaptureModeGlobal;
static cudaStream_t stream, other;
static int *cell; // pinned

template <typename Calls> static cudaGraph_t captured(Calls calls) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, GLOBAL));
    calls();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphNode_t first_node(cudaGraph_t graph) {
    cudaGraphNode_t node;
    size_t count = 1;
    OK(cudaGraphGetRootNodes(graph, &node, &count));
    return node;
}

static cudaGraph_t holding(cudaGraph_t child) {
    cudaGraph_t parent;
    cudaGraphNode_t node;
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    return parent;
}

static cudaGraphExec_t executable(cudaGraph_t graph, unsigned long long flags = 0) {
    cudaGraphExec_t exec;
    OK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
    return exec;
}

// What the graph leaves in `cell`.
static int result_of(cudaGraphExec_t exec) {
    *cell = 0;
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    return *cell;
}

static void order() {
    cudaGraphExec_t exec = executable(captured([] { slowly_add<<<1, 1, 0, stream>>>(cell); }));
    cell[0] = cell[2] = 0;
    wait_for<<<1, 1, 0, stream>>>(cell + 2);
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphLaunch(exec, other));
    FAILS(cudaErrorNotReady, cudaStreamQuery(other));
    *(volatile int *)(cell + 2) = 1;
    OK(cudaStreamSynchronize(other));
    EXPECT(*cell == 2);

    // A copy within the host is done when the call returns, and so is what came before it.
    slowly_add<<<1, 1, 0, stream>>>(cell);
    OK(cudaMemcpyAsync(cell + 4, cell, 4, cudaMemcpyDefault, stream));
    EXPECT(cell[4] == 3);

    // One within the device waits for nothing, be its memory a variable's.
    float *device;
    OK(cudaMalloc(&device, 4));
    OK(cudaMemcpyFromSymbol(device, weights, 4, 0, cudaMemcpyDeviceToDevice));
    *cell = 0;
    wait_for<<<1, 1>>>(cell);
    OK(cudaMemcpyFromSymbol(device, weights, 4, 0, cudaMemcpyDeviceToDevice));
    *(volatile int *)cell = 1;
    OK(cudaFree(device));

    cudaStreamCaptureStatus status;
    captured([&] {
        FAILS(cudaErrorStreamCaptureImplicit, cudaStreamIsCapturing(cudaStreamLegacy, &status));
        OK(cudaStreamIsCapturing(other, &status));
    });
}

static cudaGraph_t launched_with(cudaLaunchAttributeID id, cudaLaunchAttributeValue value) {
    cudaLaunchAttribute attribute = {id, {}, value};
    cudaLaunchConfig_t config = {dim3(4), dim3(32), 0, stream, &attribute, 1};
    return captured([&] { OK(cudaLaunchKernelEx(&config, cluster_size, cell)); });
}

static void kernel_attributes() {
    cudaGraphExecUpdateResultInfo info;
    cudaLaunchAttributeValue value = {};
    value.clusterDim = {4, 1, 1};
    cudaGraph_t graph = launched_with(cudaLaunchAttributeClusterDimension, value), clone;
    cudaGraphNode_t node = first_node(graph);
    cudaGraphExec_t exec = executable(graph);
    void *arguments[] = {&cell};
    cudaKernelNodeParams same = {(void *)cluster_size, 8, 32, 0, arguments};
    cudaGraphNodeParams any = {cudaGraphNodeTypeKernel};
    memcpy(&any.kernel, &same, sizeof same);
    OK(cudaGraphExecKernelNodeSetParams(exec, node, &same));
    OK(cudaGraphExecNodeSetParams(exec, node, &any));
    EXPECT(result_of(exec) == 4);
    OK(cudaGraphKernelNodeSetParams(node, &same));
    OK(cudaGraphNodeSetParams(node, &any));
    OK(cudaGraphClone(&clone, graph));
    EXPECT(result_of(executable(holding(clone))) == 4);
    value.clusterDim = {2, 1, 1};
    OK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    EXPECT(result_of(executable(graph)) == 2);
    OK(cudaGraphKernelNodeCopyAttributes(first_node(clone), node));
    EXPECT(result_of(executable(clone)) == 2);

    value = {}, value.cooperative = 1;
    graph = launched_with(cudaLaunchAttributeCooperative, value);
    OK(cudaGraphKernelNodeSetParams(first_node(graph), &same));
    value = {};
    exec = executable(launched_with(cudaLaunchAttributeCooperative, value));
    OK(cudaGraphKernelNodeGetAttribute(first_node(graph), cudaLaunchAttributeCooperative, &value));
    EXPECT(value.cooperative);
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, graph, &info));
}

static cudaGraph_t storing(int value, int times = 1) {
    return captured([&] {
        while (times--) store<<<1, 1, 0, stream>>>(cell, value);
    });
}

static void updates() {
    cudaGraphExecUpdateResultInfo info;
    cudaGraph_t graph = holding(storing(1));
    cudaGraphExec_t exec = executable(graph);
    OK(cudaGraphExecChildGraphNodeSetParams(exec, first_node(graph), storing(2)));
    FAILS(cudaErrorGraphExecUpdateFailure,
          cudaGraphExecChildGraphNodeSetParams(exec, first_node(graph), storing(3, 2)));
    FAILS(cudaErrorGraphExecUpdateFailure,
          cudaGraphExecUpdate(exec, holding(storing(4, 2)), &info));
    EXPECT(result_of(exec) == 2);
    OK(cudaGraphExecUpdate(exec, holding(storing(5)), &info));
    EXPECT(result_of(exec) == 5);

    cudaPitchedPtr device;
    OK(cudaMalloc3D(&device, {16, 4, 2}));
    cudaMemcpy3DParms given = {nullptr,   {},     {cell, 16, 16, 2}, nullptr,
                               {4, 1, 0}, device, {8, 2, 2},         cudaMemcpyHostToDevice},
                      got;
    graph = captured([&] { OK(cudaMemcpy3DAsync(&given, stream)); });
    OK(cudaGraphMemcpyNodeGetParams(first_node(graph), &got));
    EXPECT(got.dstPtr.ptr == device.ptr && got.dstPos.x == 4 && got.dstPos.y == 1);
    given.dstPos = {device.pitch - 7, 0, 0};
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&given));
    given.dstPos = {0, 3, 0};
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&given));
    given.dstPos = {device.pitch - 8, 2, 0};
    OK(cudaMemcpy3D(&given));
    OK(cudaFree(device.ptr));
}

static void graph_memory() {
    size_t room, total, used;
    int *own, *kept;
    OK(cudaMemGetInfo(&room, &total));
    // Together these would not fit.
    for (int round = 1; round <= 3; round++) {
        cudaGraph_t graph = captured([&] {
            OK(cudaMallocAsync(&own, room / 5 * 2, stream));
            store<<<1, 1, 0, stream>>>(own, round);
            OK(cudaMemcpyAsync(cell, own, 4, cudaMemcpyDefault, stream));
            OK(cudaFreeAsync(own, stream));
        });
        cudaGraphExec_t exec = executable(graph), second;
        EXPECT(result_of(exec) == round && result_of(exec) == round);
        FAILS(cudaErrorNotSupported, cudaGraphInstantiate(&second, graph, 0));
        FAILS(cudaErrorNotSupported, cudaGraphClone(&graph, graph));
        FAILS(cudaErrorInvalidValue, cudaFree(own));
    }
    cudaGraph_t graph = captured([&] {
        OK(cudaMallocAsync(&kept, 1 << 20, stream));
        store<<<1, 1, 0, stream>>>(kept, 7);
    });
    cudaGraphExec_t exec = executable(graph), freeing = executable(captured([&] {
                                                  copy<<<1, 1, 0, stream>>>(cell, kept);
                                                  OK(cudaFreeAsync(kept, stream));
                                              }));
    OK(cudaGraphLaunch(exec, stream));
    FAILS(cudaErrorInvalidValue, cudaGraphLaunch(exec, stream));
    OK(cudaFreeAsync(kept, stream));
    OK(cudaGraphLaunch(exec, stream));
    EXPECT(result_of(freeing) == 7);
    OK(cudaGraphExecDestroy(exec));
    exec = executable(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    result_of(exec), result_of(exec);
    // The allocation outlives its graph.
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
    EXPECT(used >= 1 << 20 && fetch(kept) == 7);
    OK(cudaFree(kept));
    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &used));
    EXPECT(used == 0);
}

// The test looks for the kernel and the memset among the records of device 1.
static void nodes_on_another_device() {
    cudaStream_t there;
    cudaEvent_t fork, join;
    int *far;
    OK(cudaEventCreate(&fork));
    OK(cudaSetDevice(1));
    OK(cudaStreamCreate(&there));
    OK(cudaEventCreate(&join));
    OK(cudaMalloc(&far, 44));
    cudaGraph_t graph = captured([&] {
        OK(cudaEventRecord(fork, stream));
        OK(cudaStreamWaitEvent(there, fork));
        OK(cudaMemsetAsync(far, 0, 44, there));
        elsewhere<<<1, 1, 0, there>>>(far);
        OK(cudaEventRecord(join, there));
        OK(cudaStreamWaitEvent(stream, join));
    });
    OK(cudaSetDevice(0));
    result_of(executable(graph));
    EXPECT(fetch(far) == 1);
    OK(cudaFree(far));
}

static void functions() {
    cudaFuncAttributes is;
    OK(cudaFuncGetAttributes(&is, weigh));
    EXPECT(is.constSizeBytes == sizeof weights && is.requiredClusterWidth == 0);
    OK(cudaFuncGetAttributes(&is, paired));
    EXPECT(is.requiredClusterWidth == 2 && is.requiredClusterHeight == 1);
    FAILS(cudaErrorInvalidValue,
          cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    OK(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeRequiredClusterWidth, 2));
    OK(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeRequiredClusterHeight, 1));
    OK(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeRequiredClusterDepth, 1));
    cluster_size<<<4, 1>>>(cell);
    EXPECT(fetch(cell) == 2);
    // Half of 228 KiB becomes 132 KiB, and each block has 1 KiB of the driver's too.
    int blocks;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 32, 10 << 10));
    EXPECT(blocks == 228 / 11);
    OK(cudaFuncSetAttribute(store, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 32, 10 << 10));
    EXPECT(blocks == 132 / 11);
}

static bool is_read_mostly(void *memory, size_t bytes) {
    int value;
    OK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, memory, bytes));
    return value;
}

static void advice() {
    char *managed;
    OK(cudaMallocManaged(&managed, sizeof pages));
    for (char *memory : {managed, pages}) {
#if CUDART_VERSION < 13000
        OK(cudaMemAdvise(memory + 1, 10, cudaMemAdviseSetReadMostly, 0));
#else
        OK(cudaMemAdvise(memory + 1, 10, cudaMemAdviseSetReadMostly,
                         {cudaMemLocationTypeDevice, 0}));
#endif
        EXPECT(is_read_mostly(memory + 1, 10));
        EXPECT(!is_read_mostly(memory + 8192, 1) && !is_read_mostly(memory, sizeof pages));
    }
    OK(cudaFree(managed));
}

int main(int argc, char **) {
    int devices, bus;
    OK(cudaGetDeviceCount(&devices));
    for (int device = 0; argc > 1 && device < devices; device++)
        OK(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, device)), printf("%d ", bus);
    if (argc > 1) return 0;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    OK(cudaMallocHost(&cell, 256));
    order(), kernel_attributes(), updates(), graph_memory();
    if (devices > 1) nodes_on_another_device();
    functions(), advice();
    OK(cudaFreeHost(cell));
    puts("passed");
}
