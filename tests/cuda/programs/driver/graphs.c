// Graphs, captured and built.
#include "show.h"

static CUstream stream;
static CUgraph graph;
static CUgraphExec executable;

static int status_of(CUstream s) {
    CUstreamCaptureStatus status = 9;
    MUST(cuStreamIsCapturing(s, &status));
    return status;
}

static size_t node_count(CUgraph of) {
    size_t count = 99;
    MUST(cuGraphGetNodes(of, NULL, &count));
    return count;
}

// What is at the start of `cells` after a launch.
static int launched(void) {
    MUST(cuGraphLaunch(executable, stream));
    return peek(cells);
}

// Shows a call made during a capture, and what that does to the capture.
#define CAPTURED(...)                                                   \
    (MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL)), \
     show(#__VA_ARGS__, (__VA_ARGS__)), end_capture())

static void end_capture(void) {
    CUresult result = cuStreamEndCapture(stream, &graph);
    printf("  end: %s, %d nodes\n", result_name(result), result ? 0 : (int)node_count(graph));
}

GROUP(capture) {
    CUstream side;
    CUevent event;
    CUgraph partial;
    CUmodule loaded;
    CUstreamCaptureStatus status;
    const CUgraphNode *last;
    cuuint64_t id;
    start();
    CUfunction store = kernel("store");
    MUST(cuStreamCreate(&stream, 0)), MUST(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
    MUST(cuEventCreate(&event, 0)), MUST(cuMemAllocHost(&pointer, 64));
    SHOW(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(cuStreamBeginCapture(stream, 9));
    SHOW(cuStreamEndCapture(stream, &graph));
    SHOW(cuStreamIsCapturing(stream, NULL));
    SHOW(cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){9}));
    SHOW(cuStreamUpdateCaptureDependencies(stream, NULL, NULL, 0, 0));
    GET(status_of(stream), cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(cuStreamIsCapturing(NULL, &status));
    SHOW(run(store, stream, ARGS(&cells, &(int){3})));
    GET(size, cuStreamGetCaptureInfo(stream, &status, &id, &partial, &last, NULL, &size));
    SHOW(cuEventRecord(event, stream));
    GET(status_of(side), cuStreamWaitEvent(side, event, 0));
    SHOW(cuMemsetD16Async(cells + 2, 1, 1, side));
    MUST(cuEventRecord(event, side)), MUST(cuStreamWaitEvent(stream, event, 0));
    SHOW(cuMemcpyDtoHAsync(pointer, cells, 4, stream));
    GET(graph == partial, cuStreamEndCapture(stream, &graph));
    VALUE(node_count(graph)), VALUE(peek(cells));
    GET(launched(), cuGraphInstantiate(&executable, graph, 0));
    VALUE(*(int *)pointer);
    CAPTURED(cuStreamSynchronize(stream));
    CAPTURED(cuStreamQuery(stream));
    CAPTURED(cuStreamSynchronize(side));
    CAPTURED(cuCtxSynchronize());
    CAPTURED(cuMemAlloc(&address, 4));
    CAPTURED(cuMemAllocHost(&pointer, 4));
    CAPTURED(cuMemcpyHtoD(cells, &number, 4));
    CAPTURED(cuMemsetD8(cells, 0, 4));
    CAPTURED(run(store, NULL, ARGS(&cells, &number)));
    CAPTURED(cuLaunchKernel(store, 0, 1, 1, 1, 1, 1, 0, stream, ARGS(&cells, &number), NULL));
    CAPTURED(cuMemcpyHtoDAsync(cells, &number, 4, stream));
    CAPTURED(cuMemAllocAsync(&address, 4, stream));
    CAPTURED(cuLaunchHostFunc(stream, increment, &number));
    CAPTURED(cuModuleLoad(&loaded, "kernels.fatbin"));
    CAPTURED(cuGraphLaunch(executable, stream));
    CAPTURED(cuEventRecord(event, stream) || cuEventQuery(event));
    CAPTURED(cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_EXTERNAL));
    CAPTURED(cuStreamWriteValue32(stream, cells, 1, 0));
    MUST(cuGraphCreate(&partial, 0));
    SHOW(cuStreamBeginCaptureToGraph(stream, partial, NULL, NULL, 0, 0));
    MUST(cuMemsetD8Async(cells, 0, 4, stream));
    end_capture();
    VALUE(graph == partial);
}

#define KERNEL(...) \
    (&(CUDA_KERNEL_NODE_PARAMS){store, 1, 1, 1, 1, 1, 1, 0, ARGS(&cells, &value), __VA_ARGS__})
#define FILL(...) (&(CUDA_MEMSET_NODE_PARAMS){cells + 4, 0, 0x0102, 2, 2, 1, __VA_ARGS__})
#define COPY(...)                                            \
    (&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE, \
                      .srcDevice = cells + 4,                \
                      .dstMemoryType = CU_MEMORYTYPE_DEVICE, \
                      .dstDevice = cells + 16,               \
                      .WidthInBytes = 4,                     \
                      .Height = 1,                           \
                      .Depth = 1,                            \
                      __VA_ARGS__})

static void start_with_graph(void) {
    start();
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuGraphCreate(&graph, 0));
}

GROUP(graph_nodes) {
    CUgraphNode n, writes, fills, copies, calls;
    CUDA_KERNEL_NODE_PARAMS k;
    CUDA_MEMSET_NODE_PARAMS f;
    CUDA_MEMCPY3D c;
    CUDA_HOST_NODE_PARAMS h;
    CUgraphNodeType type;
    int value = 3, called = 0;
    start_with_graph();
    CUfunction store = kernel("store");
    SHOW(cuGraphAddKernelNode(&n, graph, NULL, 0, NULL));
    SHOW(cuGraphAddKernelNode(&n, NULL, NULL, 0, KERNEL()));
    SHOW(cuGraphAddKernelNode(&n, graph, NULL, 1, KERNEL()));
    SHOW(cuGraphAddKernelNode(&n, graph, NULL, 0, KERNEL(.func = NULL)));
    SHOW(cuGraphAddKernelNode(&n, graph, NULL, 0, KERNEL(.blockDimX = 2000)));
    SHOW(cuGraphAddKernelNode(&writes, graph, NULL, 0, KERNEL()));
    GET(k.func == store && *(int *)k.kernelParams[1] == 3, cuGraphKernelNodeGetParams(writes, &k));
    SHOW(cuGraphAddMemsetNode(&n, graph, NULL, 0, FILL(.elementSize = 3), primary));
    SHOW(cuGraphAddMemsetNode(&n, graph, NULL, 0, FILL(.width = 9999), primary));
    SHOW(cuGraphAddMemsetNode(&fills, graph, &writes, 1, FILL(), primary));
    GET(f.value, cuGraphMemsetNodeGetParams(fills, &f));
    SHOW(cuGraphAddMemcpyNode(&n, graph, NULL, 0, COPY(.WidthInBytes = 9999), primary));
    SHOW(cuGraphAddMemcpyNode(&copies, graph, &fills, 1, COPY(), primary));
    GET(c.dstDevice - cells + c.dstMemoryType, cuGraphMemcpyNodeGetParams(copies, &c));
    SHOW(cuGraphAddHostNode(&n, graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){0}));
    SHOW(cuGraphAddHostNode(&calls, graph, &copies, 1,
                            &(CUDA_HOST_NODE_PARAMS){increment, &called}));
    GET(h.userData == &called, cuGraphHostNodeGetParams(calls, &h));
    SHOW(cuGraphKernelNodeGetParams(fills, &k));
    SHOW(cuGraphMemsetNodeGetParams(writes, &f));
    GET(type, cuGraphNodeGetType(fills, &type));
    SHOW(cuGraphNodeGetType(NULL, &type));
    GET(launched(), cuGraphInstantiate(&executable, graph, 0));
    VALUE(peek(cells + 16)), VALUE(called);
    value = 4;
    GET(launched(), cuGraphKernelNodeSetParams(writes, KERNEL()));
    CUgraphExecUpdateResultInfo update;
    GET(launched(), cuGraphExecUpdate(executable, graph, &update));
    value = 5;
    GET(launched(), cuGraphExecKernelNodeSetParams(executable, writes, KERNEL()));
    SHOW(cuGraphExecKernelNodeSetParams(executable, fills, KERNEL()));
    SHOW(cuGraphExecMemsetNodeSetParams(executable, fills, FILL(.value = 7), primary));
    GET(launched(),
        cuGraphExecMemcpyNodeSetParams(executable, copies, COPY(.dstDevice = cells), primary));
    GET(launched(), cuGraphNodeSetEnabled(executable, copies, 0));
    GET(flags, cuGraphNodeGetEnabled(executable, copies, &flags));
    SHOW(cuGraphNodeSetEnabled(executable, calls, 0));
    SHOW(cuGraphExecHostNodeSetParams(executable, calls, &h));
    SHOW(cuGraphMemsetNodeSetParams(fills, FILL(.value = 8)));
    SHOW(cuGraphMemcpyNodeSetParams(copies, COPY(.dstXInBytes = 4)));
    SHOW(cuGraphHostNodeSetParams(calls, &h));
    CUkernelNodeAttrValue attribute = {.priority = -1};
    SHOW(cuGraphKernelNodeSetAttribute(writes, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));
    GET(attribute.priority,
        cuGraphKernelNodeGetAttribute(writes, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));

    CUlibrary library;
    CUkernel unbound;
    MUST(cuLibraryLoadFromFile(&library, "kernels.fatbin", 0, 0, 0, 0, 0, 0));
    MUST(cuLibraryGetKernel(&unbound, library, "store"));
    value = 6;
    SHOW(cuGraphAddKernelNode(&n, graph, &calls, 1, KERNEL(.func = NULL, .kern = unbound)));
    SHOW(cuGraphExecUpdate(executable, graph, &update));
    VALUE(update.result);
    GET(launched(), cuGraphInstantiate(&executable, graph, 0));
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_KERNEL,
                             .kernel = {store, 1, 1, 1, 1, 1, 1, 0, ARGS(&cells, &value)}};
    value = 7;
    SHOW(cuGraphAddNode(&writes, graph, &n, NULL, 1, &any));
    GET(launched(), cuGraphInstantiate(&executable, graph, 0));
    value = 8;
    GET(launched(), cuGraphExecNodeSetParams(executable, writes, &any));
    SHOW(cuGraphNodeSetParams(writes, &any));
    SHOW(cuGraphNodeSetParams(fills, &any));
    any = (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMSET, .memset = {cells, 0, 9, 4, 1, 1, primary}};
    SHOW(cuGraphAddNode(&n, graph, &writes, NULL, 1, &any));
    GET(launched(), cuGraphInstantiate(&executable, graph, 0));
    any.type = 99;
    SHOW(cuGraphAddNode(&n, graph, NULL, NULL, 0, &any));
}

GROUP(graph_shapes) {
    CUgraphNode a, b, c, found[4], ends[4];
    CUgraph clone, child;
    CUevent event, got;
    cuuint64_t how;
    start_with_graph();
    SHOW(cuGraphCreate(NULL, 0));
    SHOW(cuGraphCreate(&clone, 1));
    SHOW(cuGraphAddEmptyNode(NULL, graph, NULL, 0));
    MUST(cuGraphAddEmptyNode(&a, graph, NULL, 0)), MUST(cuGraphAddEmptyNode(&b, graph, &a, 1));
    SHOW(cuGraphAddEmptyNode(&c, graph, (CUgraphNode[]){a, a}, 2));
    SHOW(cuGraphAddDependencies(graph, &a, &b, NULL, 1));
    SHOW(cuGraphAddDependencies(graph, &a, &a, NULL, 1));
    SHOW(cuGraphRemoveDependencies(graph, &b, &a, NULL, 1));
    size = 4, GET(size, cuGraphGetRootNodes(graph, found, &size));
    size = 4, GET(size == 1 && ends[0] == b, cuGraphGetEdges(graph, found, ends, NULL, &size));
    size = 4, GET(size, cuGraphNodeGetDependencies(b, found, NULL, &size));
    size = 4, GET(size, cuGraphNodeGetDependentNodes(b, found, NULL, &size));
    SHOW(cuGraphGetNodes(graph, NULL, NULL));
    SHOW(cuGraphAddDependencies(graph, &b, &a, NULL, 1));
    SHOW(cuGraphInstantiate(&executable, graph, 0));
    CUDA_GRAPH_INSTANTIATE_PARAMS made = {0};
    SHOW(cuGraphInstantiateWithParams(&executable, graph, &made));
    VALUE(made.result_out);
    SHOW(cuGraphRemoveDependencies(graph, &b, &a, NULL, 1));
    GET(node_count(clone), cuGraphClone(&clone, graph));
    GET(c == a, cuGraphNodeFindInClone(&c, a, clone));
    SHOW(cuGraphNodeFindInClone(&c, c, clone));
    SHOW(cuGraphAddEmptyNode(&c, clone, &a, 1));
    SHOW(cuGraphAddChildGraphNode(&c, graph, &b, 1, clone));
    GET(node_count(child), cuGraphChildGraphNodeGetGraph(c, &child));
    SHOW(cuGraphChildGraphNodeGetGraph(a, &child));
    MUST(cuEventCreate(&event, 0));
    SHOW(cuGraphAddEventRecordNode(&c, graph, &b, 1, NULL));
    SHOW(cuGraphAddEventRecordNode(&c, graph, &b, 1, event));
    GET(got == event, cuGraphEventRecordNodeGetEvent(c, &got));
    SHOW(cuGraphEventWaitNodeGetEvent(c, &got));
    SHOW(cuGraphAddEventWaitNode(&c, graph, &a, 1, event));
    GET(node_count(graph), cuGraphDestroyNode(c));
    CUDA_MEM_ALLOC_NODE_PARAMS room = {{CU_MEM_ALLOCATION_TYPE_PINNED, .location = on_device},
                                       .bytesize = 64};
    SHOW(cuGraphAddMemAllocNode(&a, graph, &b, 1, &room));
    SHOW(cuGraphAddMemFreeNode(&c, graph, &a, 1, cells));
    SHOW(cuGraphAddMemFreeNode(&c, graph, &a, 1, room.dptr));
    GET(address == room.dptr, cuGraphMemFreeNodeGetParams(c, &address));
    SHOW(cuGraphClone(&child, graph));
    SHOW(cuGraphInstantiate(NULL, graph, 0));
    SHOW(cuGraphInstantiate(&executable, NULL, 0));
    SHOW(cuGraphInstantiate(&executable, graph, 0x100));
    made.flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    GET(made.result_out, cuGraphInstantiateWithParams(&executable, graph, &made));
    GET(how, cuGraphExecGetFlags(executable, &how));
    SHOW(cuGraphUpload(executable, stream));
    SHOW(cuGraphLaunch(NULL, stream));
    SHOW(cuGraphDestroy(graph));
    SHOW(cuGraphLaunch(executable, stream));
    SHOW(cuGraphExecDestroy(executable));
    SHOW(cuCtxSynchronize());
    SHOW(cuDeviceGraphMemTrim(0));
    GET(size, cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &size));
    SHOW(cuGraphDestroy(NULL));
    SHOW(cuGraphExecDestroy(NULL));
}
