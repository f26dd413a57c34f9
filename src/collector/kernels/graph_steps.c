// Sorts a graph's nodes, and makes their work by plain calls.
#include "collector/kernels/graph_steps.h"

#include "base/memory.h"
#include "base/vec.h"
#include "record/spool.h"

// What a node passes on to those that follow it.
typedef struct {
    bool is_first, can_be_made;
} NodeHistory;

typedef struct {
    CUgraphNode key;
    size_t awaited; // nodes that it follows, and that are not listed yet
    CUgraphNode *followers;
    NodeHistory history;
} SortedNode;

static bool read_kernel_node(CUgraphNode node, KernelLaunch *launch) {
    CUDA_KERNEL_NODE_PARAMS given;
    if (driver.cuGraphKernelNodeGetParams(node, &given)) return false;
    KERNEL_LAUNCH_TAKE_SHAPE(launch, &given);
    launch->function = given.func ?: (CUfunction)given.kern;
    launch->parameters = given.kernelParams;
    launch->extra = given.extra;
    const CUlaunchAttributeID ids[] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                       CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        CUlaunchAttribute attribute = {.id = ids[i]};
        if (!driver.cuGraphKernelNodeGetAttribute(node, ids[i], &attribute.value))
            kernel_launch_take_attribute(launch, &attribute);
    }
    if (driver.cuFuncGetName(&launch->symbol, kernel_launch_function(launch))) return false;
    launch->sample.kernel = spool_text(launch->symbol);
    return true;
}

static CUdeviceptr target_of_copy(const CUDA_MEMCPY3D *copy) {
    if (copy->dstMemoryType == CU_MEMORYTYPE_ARRAY) return 0;
    return copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->dstHost : copy->dstDevice;
}

// A checkpoint does not hold pageable memory.
static bool copies_to_saved_memory(CUgraphNode node) {
    CUDA_MEMCPY3D copy;
    if (driver.cuGraphMemcpyNodeGetParams(node, &copy)) return false;
    if (copy.dstMemoryType == CU_MEMORYTYPE_ARRAY) return true;
    unsigned type = 0;
    driver.cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                  &(void *){&type}, target_of_copy(&copy));
    return type;
}

static NodeHistory list_graph(CUgraph graph, const KernelLaunch *whole, NodeHistory history,
                              GraphStep **steps);

static NodeHistory list_node(CUgraphNode node, const KernelLaunch *whole, NodeHistory history,
                             GraphStep **steps) {
    GraphStep step = {node, CU_GRAPH_NODE_TYPE_HOST, *whole, history.is_first, history.can_be_made};
    CUgraph child;
    driver.cuGraphNodeGetType(node, &step.type);
    switch (step.type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return history;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return (NodeHistory){false, history.can_be_made};
    case CU_GRAPH_NODE_TYPE_GRAPH:
        if (driver.cuGraphChildGraphNodeGetGraph(node, &child)) return (NodeHistory){0};
        return list_graph(child, whole, history, steps);
    case CU_GRAPH_NODE_TYPE_KERNEL:
        if (!read_kernel_node(node, &step.launch)) return (NodeHistory){0};
        step.can_be_made &= !kernel_launch_is_collective(&step.launch);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY: step.can_be_made &= copies_to_saved_memory(node); break;
    case CU_GRAPH_NODE_TYPE_MEMSET: break;
    default: return (NodeHistory){0};
    }
    arrput(*steps, step);
    return (NodeHistory){false, step.can_be_made};
}

// A map, in the driver's order.
static SortedNode *nodes_with_edges(CUgraph graph, NodeHistory history) {
    SortedNode *nodes = NULL;
    size_t count = 0, edges = 0;
    driver.cuGraphGetNodes(graph, NULL, &count);
    driver.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &edges);
    CUgraphNode *all = xcalloc(count + 2 * edges + 1, sizeof(CUgraphNode));
    CUgraphNode *from = all + count, *to = from + edges;
    CUgraphEdgeData *kinds = xcalloc(edges + 1, sizeof *kinds);
    if ((count && driver.cuGraphGetNodes(graph, all, &count)) ||
        (edges && driver.cuGraphGetEdges_v2(graph, from, to, kinds, &edges)))
        count = edges = 0;
    for (size_t i = 0; i < count; i++) hmputs(nodes, ((SortedNode){all[i], .history = history}));
    for (size_t i = 0; i < edges; i++) {
        hmgetp(nodes, to[i])->awaited++;
        SortedNode *earlier = hmgetp(nodes, from[i]);
        arrput(earlier->followers, to[i]);
    }
    free(kinds);
    free(all);
    return nodes;
}

static void join_histories(NodeHistory *history, NodeHistory more) {
    history->is_first &= more.is_first;
    history->can_be_made &= more.can_be_made;
}

static NodeHistory list_graph(CUgraph graph, const KernelLaunch *whole, NodeHistory history,
                              GraphStep **steps) {
    SortedNode *nodes = nodes_with_edges(graph, history), **ready = NULL;
    for (ptrdiff_t i = 0; i < hmlen(nodes); i++)
        if (!nodes[i].awaited) arrput(ready, &nodes[i]);
    for (size_t i = 0; i < arrlenu(ready); i++) {
        SortedNode *node = ready[i];
        NodeHistory after = list_node(node->key, whole, node->history, steps);
        join_histories(&history, after);
        arreach(key, node->followers) {
            SortedNode *follower = hmgetp(nodes, *key);
            join_histories(&follower->history, after);
            if (!--follower->awaited) arrput(ready, follower);
        }
        arrfree(node->followers);
    }
    arrfree(ready);
    hmfree(nodes);
    return history;
}

GraphStep *graph_steps_of(CUgraph graph, const KernelLaunch *whole) {
    GraphStep *steps = NULL;
    list_graph(graph, whole, (NodeHistory){true, true}, &steps);
    return steps;
}

static CUresult make_memset_node(CUgraphNode node, CUstream stream) {
    CUDA_MEMSET_NODE_PARAMS fill;
    CUresult result = driver.cuGraphMemsetNodeGetParams(node, &fill);
    if (result) return result;
    size_t pitch = fill.height > 1 ? fill.pitch : fill.width * fill.elementSize;
    if (fill.elementSize == sizeof(uint32_t))
        return driver.cuMemsetD2D32Async(fill.dst, pitch, fill.value, fill.width, fill.height,
                                         stream);
    if (fill.elementSize == sizeof(uint16_t))
        return driver.cuMemsetD2D16Async(fill.dst, pitch, fill.value, fill.width, fill.height,
                                         stream);
    return driver.cuMemsetD2D8Async(fill.dst, pitch, fill.value, fill.width, fill.height, stream);
}

uint64_t graph_step_target(const GraphStep *step) {
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    if (step->type == CU_GRAPH_NODE_TYPE_MEMSET)
        return driver.cuGraphMemsetNodeGetParams(step->node, &fill) ? 0 : fill.dst;
    return driver.cuGraphMemcpyNodeGetParams(step->node, &copy) ? 0 : target_of_copy(&copy);
}

bool graph_step_make(const GraphStep *step) {
    CUDA_MEMCPY3D copy;
    if (step->type == CU_GRAPH_NODE_TYPE_KERNEL) return kernel_launch_repeat(&step->launch);
    if (step->type == CU_GRAPH_NODE_TYPE_MEMSET)
        return !make_memset_node(step->node, step->launch.stream);
    return !driver.cuGraphMemcpyNodeGetParams(step->node, &copy) &&
           !driver.cuMemcpy3DAsync(&copy, step->launch.stream);
}
