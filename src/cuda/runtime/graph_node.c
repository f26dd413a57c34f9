// The API functions for each type of node: adding one, changing it in a graph or in an executable
// graph, and reading it back.
#include "cuda/runtime/copy.h"
#include "cuda/runtime/graph_kernel.h"
#include "device/graph/exec.h"
#include "device/graph/update.h"
#include "device/handle.h"
#include "device/objects/array.h"
#include "device/objects/graph_memory.h"
#include "device/objects/transfer.h"

// ---- From a node's parameters to its work. The V2 structs are laid out like the first ones ----

static Work fill_work(const struct cudaMemsetParams *is) {
    if (!is) return work_invalid(IS_NULL("the description of the node"));
    if ((is->elementSize != 1 && is->elementSize != 2 && is->elementSize != 4) ||
        is->width > SIZE_MAX / is->elementSize)
        return work_invalid(INVALID("use elements of 1, 2 or 4 bytes.",
                                    "a row is to have %zu elements of %u bytes", is->width,
                                    is->elementSize));
    CopyEnd to = {.address = address_of(is->dst), .pitch = is->pitch, .rows = is->height};
    return transfer_fill_work(to, (struct cudaExtent){is->width * is->elementSize, is->height, 1},
                              is->value, is->elementSize);
}

static Work host_work(const struct cudaHostNodeParams *is) {
    if (!is || !is->fn) return work_invalid(IS_NULL("the function"));
    return (Work){.kind = WORK_HOST, .host = {.function = is->fn, .data = is->userData}};
}

static Work cloned_work(const Graph *graph) {
    if (!handle_check(graph, HANDLE_GRAPH)) return work_invalid(cudaErrorInvalidValue);
    return (Work){.kind = WORK_GRAPH, .graph = graph_clone(graph)};
}

// Only cudaGraphAddNode, which can move a child into its parent, takes one that allocates.
static Work child_work(const Graph *graph) {
    cudaError_t refusal = handle_check(graph, HANDLE_GRAPH)
                              ? graph_memory_forbid(graph, "be cloned into another")
                              : cudaErrorInvalidValue;
    return refusal ? work_invalid(refusal) : cloned_work(graph);
}

static Work event_work(WorkKind kind, cudaEvent_t event) {
    if (!handle_check(event, HANDLE_EVENT)) return work_invalid(cudaErrorInvalidValue);
    return (Work){.kind = kind, .event = event};
}

static Work allocation_work(struct cudaMemAllocNodeParams *is) {
    if (!is) return work_invalid(IS_NULL("the description of the node"));
    return graph_memory_allocation(context_of(is->poolProps.location.id), is->bytesize, &is->dptr);
}

// The arguments are those of graph_kernel_work.
static Work any_work(struct cudaGraphNodeParams *is, const Node *node, bool in_place) {
    if (!is) return work_invalid(IS_NULL("the description of the node"));
    switch (is->type) {
    case cudaGraphNodeTypeKernel:
        return graph_kernel_work((const void *)&is->kernel, node, in_place);
    case cudaGraphNodeTypeMemcpy: return copy_volume(&is->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return fill_work((const void *)&is->memset);
    case cudaGraphNodeTypeHost: return host_work((const void *)&is->host);
    case cudaGraphNodeTypeGraph: return cloned_work(is->graph.graph);
    case cudaGraphNodeTypeEmpty: return (Work){.kind = WORK_NOTHING};
    case cudaGraphNodeTypeWaitEvent: return event_work(WORK_EVENT_WAIT, is->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return event_work(WORK_EVENT_RECORD, is->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: return allocation_work((void *)&is->alloc);
    case cudaGraphNodeTypeMemFree: return graph_memory_free(is->free.dptr);
    default: return work_invalid(unsupported("conditional or external-semaphore graph nodes"));
    }
}

// ---- Adding and changing ----

static cudaError_t add(Node **node, Graph *graph, Node *const *after, size_t count, Work work) {
    return node ? graph_add(node, graph, after, count, work)
                : work_refuse(work, cudaErrorInvalidValue);
}

static cudaError_t change(Node *node, Work work) {
    if (!node || work.kind == WORK_INVALID || !node_check(node, work.kind))
        return work_refuse(work, cudaErrorInvalidValue);
    if (work.kind == WORK_GRAPH_ALLOCATE || work.kind == WORK_GRAPH_FREE)
        return work_refuse(work, INVALID(NULL, "a node that allocates or frees cannot be changed"));
    node_set_work(node, work);
    return cudaSuccess;
}

static cudaError_t change_in_exec(Node *node, Work work) {
    bool fixed = work.kind == WORK_GRAPH_ALLOCATE || work.kind == WORK_GRAPH_FREE;
    return node && !fixed ? graph_update_node(node, work) : change(node, work);
}

static Node *checked(Node *node) { return handle_check(node, HANDLE_NODE) ? node : NULL; }

#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after
#define TO_ADD(...) (NEW_NODE, size_t count, __VA_ARGS__)
#define TO_CHANGE(...) (cudaGraphNode_t node, __VA_ARGS__)
#define TO_CHANGE_IN_EXEC(...) (cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__)
#define ADD(...) add(node, graph, after, count, __VA_ARGS__)

#define CHANGE_API(in_graph, in_exec, parameters, ...)                       \
    API(in_graph, TO_CHANGE parameters, change(checked(node), __VA_ARGS__)); \
    API(in_exec, TO_CHANGE_IN_EXEC parameters,                               \
        change_in_exec(graph_exec_node(exec, node), __VA_ARGS__))
#define NODE_API(to_add, in_graph, in_exec, parameters, ...) \
    API(to_add, TO_ADD parameters, ADD(__VA_ARGS__));        \
    CHANGE_API(in_graph, in_exec, parameters, __VA_ARGS__)

// For descriptions that may be of a kernel, whose new work depends on the node that it is for.
#define KERNEL_CHANGE_API(in_graph, in_exec, Description, describe) \
    API(in_graph, TO_CHANGE(Description *is),                       \
        change(checked(node), describe(is, checked(node), false))); \
    API(in_exec, TO_CHANGE_IN_EXEC(Description *is),                \
        change_in_exec(graph_exec_node(exec, node),                 \
                       describe(is, graph_exec_node(exec, node), true)))

API(cudaGraphAddKernelNode, TO_ADD(const struct cudaKernelNodeParams *is),
    ADD(graph_kernel_work(is, NULL, false)));
KERNEL_CHANGE_API(cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
                  const struct cudaKernelNodeParams, graph_kernel_work);
NODE_API(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
         (const struct cudaMemcpy3DParms *is), copy_volume(is));
NODE_API(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
         cudaGraphExecMemcpyNodeSetParams1D,
         (void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction),
         copy_linear(to, from, bytes, direction));
NODE_API(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
         cudaGraphExecMemcpyNodeSetParamsToSymbol,
         (const void *symbol, const void *from, size_t bytes, size_t offset,
          enum cudaMemcpyKind direction),
         copy_to_symbol(symbol, from, bytes, offset, direction));
NODE_API(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
         cudaGraphExecMemcpyNodeSetParamsFromSymbol,
         (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction),
         copy_from_symbol(to, symbol, bytes, offset, direction));
NODE_API(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
         (const struct cudaMemsetParams *is), fill_work(is));
NODE_API(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
         (const struct cudaHostNodeParams *is), host_work(is));
NODE_API(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
         cudaGraphExecEventRecordNodeSetEvent, (cudaEvent_t event),
         event_work(WORK_EVENT_RECORD, event));
NODE_API(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent,
         cudaGraphExecEventWaitNodeSetEvent, (cudaEvent_t event),
         event_work(WORK_EVENT_WAIT, event));

API(cudaGraphAddChildGraphNode, TO_ADD(cudaGraph_t child), ADD(child_work(child)));
API(cudaGraphExecChildGraphNodeSetParams, TO_CHANGE_IN_EXEC(cudaGraph_t child),
    change_in_exec(graph_exec_node(exec, node), cloned_work(child)));
API(cudaGraphAddEmptyNode, (NEW_NODE, size_t count), ADD((Work){.kind = WORK_NOTHING}));
API(cudaGraphAddMemAllocNode, TO_ADD(struct cudaMemAllocNodeParams *is), ADD(allocation_work(is)));
API(cudaGraphAddMemFreeNode, TO_ADD(void *pointer), ADD(graph_memory_free(pointer)));

REVISED_API(cudaGraphAddNode,
            (NEW_NODE, IGNORED_EDGE_DATA, size_t count, struct cudaGraphNodeParams *is),
            ADD(any_work(is, NULL, false)));
CUDA12_API(cudaGraphAddNode, TO_ADD(struct cudaGraphNodeParams *is),
           ADD(any_work(is, NULL, false)));
KERNEL_CHANGE_API(cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, struct cudaGraphNodeParams,
                  any_work);

// ---- Reading back ----

static void describe_end(const CopyEnd *end, cudaArray_t *array, struct cudaPos *at,
                         struct cudaPitchedPtr *pitched) {
    *array = (cudaArray_t)end->array;
    *at = end->at;
    if (array_element_bytes(end->array)) at->x /= array_element_bytes(end->array);
    uint64_t start = end->address - (end->at.z * end->rows + end->at.y) * end->pitch - end->at.x;
    if (!end->array)
        *pitched = (struct cudaPitchedPtr){pointer_to(start), end->pitch, end->pitch, end->rows};
}

static struct cudaMemcpy3DParms copy_parameters(const CopyWork *copy) {
    struct cudaMemcpy3DParms is = {.extent = copy->extent, .kind = copy->direction};
    describe_end(&copy->from, &is.srcArray, &is.srcPos, &is.srcPtr);
    describe_end(&copy->to, &is.dstArray, &is.dstPos, &is.dstPtr);
    size_t element_bytes = array_element_bytes(is.srcArray ? is.srcArray : is.dstArray);
    if (element_bytes) is.extent.width /= element_bytes;
    return is;
}

static struct cudaMemsetParams fill_parameters(const FillWork *fill) {
    return (struct cudaMemsetParams){.dst = pointer_to(fill->to.address),
                                     .pitch = fill->to.pitch,
                                     .value = fill->value,
                                     .elementSize = fill->element_bytes,
                                     .width = fill->extent.width / fill->element_bytes,
                                     .height = fill->extent.height};
}

static struct cudaMemAllocNodeParams allocation_parameters(const MemoryRange *range) {
    return (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned,
                      .location = {.type = cudaMemLocationTypeDevice, .id = range->device}},
        .bytesize = range->bytes,
        .dptr = pointer_to(range->address)};
}

#define GET_API(name, kind, Type, ...)           \
    API(name, (cudaGraphNode_t node, Type * is), \
        node_check(node, kind) ? PUT(is, __VA_ARGS__) : cudaErrorInvalidValue)

GET_API(cudaGraphKernelNodeGetParams, WORK_KERNEL, struct cudaKernelNodeParams,
        graph_kernel_parameters(node));
GET_API(cudaGraphMemcpyNodeGetParams, WORK_COPY, struct cudaMemcpy3DParms,
        copy_parameters(&node->work.copy));
GET_API(cudaGraphMemsetNodeGetParams, WORK_FILL, struct cudaMemsetParams,
        fill_parameters(&node->work.fill));
GET_API(cudaGraphHostNodeGetParams, WORK_HOST, struct cudaHostNodeParams,
        (struct cudaHostNodeParams){node->work.host.function, node->work.host.data});
GET_API(cudaGraphChildGraphNodeGetGraph, WORK_GRAPH, cudaGraph_t, node->work.graph);
GET_API(cudaGraphEventRecordNodeGetEvent, WORK_EVENT_RECORD, cudaEvent_t, node->work.event);
GET_API(cudaGraphEventWaitNodeGetEvent, WORK_EVENT_WAIT, cudaEvent_t, node->work.event);
GET_API(cudaGraphMemAllocNodeGetParams, WORK_GRAPH_ALLOCATE, struct cudaMemAllocNodeParams,
        allocation_parameters(&node->work.memory->range));
GET_API(cudaGraphMemFreeNodeGetParams, WORK_GRAPH_FREE, void *,
        pointer_to(node->work.memory->range.address));
