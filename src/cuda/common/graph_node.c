// The API functions for each type of node: adding one, changing it in a graph or in an executable
// graph, and reading it back.
#include "cuda/common/graph_node.h"

#include "cuda/common/copy.h"
#include "cuda/common/graph_kernel.h"
#include "device/graph/update.h"

// ---- From a node's parameters to its work. The V2 structs are laid out like the first ones ----

static Status describe_fill_node(const struct cudaMemsetParams *is, DeviceWork *work) {
    if (!is) return IS_NULL("the description of the node");
    if ((is->elementSize != 1 && is->elementSize != 2 && is->elementSize != 4) ||
        is->width > SIZE_MAX / is->elementSize)
        return INVALID("use elements of 1, 2 or 4 bytes.",
                       "a row is to have %zu elements of %u bytes", is->width, is->elementSize);
    struct cudaExtent extent = {is->width * is->elementSize, is->height, 1};
    return transfer_describe_fill(transfer_rows_at(is->dst, is->pitch, is->height), extent,
                                  is->value, is->elementSize, work);
}

static Status describe_host_node(const struct cudaHostNodeParams *is, DeviceWork *work) {
    if (!is || !is->fn) return IS_NULL("the function");
    *work = (DeviceWork){.kind = WORK_HOST,
                         .host = {thread_run_programs_function, is->fn, .data = is->userData}};
    return STATUS_OK;
}

static Status describe_graph_node(const Graph *graph, DeviceWork *work) {
    TRY(handle_check(graph, HANDLE_GRAPH));
    *work = (DeviceWork){.kind = WORK_GRAPH, .graph = graph_clone(graph)};
    return STATUS_OK;
}

// Only cudaGraphAddNode, which can move a child into its parent, takes one that allocates.
static Status describe_child_node(const Graph *graph, DeviceWork *work) {
    TRY(handle_check(graph, HANDLE_GRAPH) ?: graph_forbid_memory(graph, "be cloned into another"));
    return describe_graph_node(graph, work);
}

static Status describe_event_node(WorkKind kind, cudaEvent_t event, DeviceWork *work) {
    *work = (DeviceWork){.kind = kind, .event = event};
    return status_recoded(handle_check(event, HANDLE_EVENT), cudaErrorInvalidValue);
}

static Status describe_empty_node(DeviceWork *work) {
    *work = (DeviceWork){.kind = WORK_NOTHING};
    return STATUS_OK;
}

static Status describe_allocation_node(struct cudaMemAllocNodeParams *is, DeviceWork *work) {
    if (!is) return IS_NULL("the description of the node");
    int device = is->poolProps.location.id;
    TRY(status_recoded(device_check(device), cudaErrorInvalidValue));
    *work = (DeviceWork){.kind = WORK_GRAPH_ALLOCATE};
    TRY(graph_memory_new(thread_caller(), context_primary(device), is->bytesize, &work->memory));
    is->dptr = pointer_to(work->memory->range.address);
    return STATUS_OK;
}

static Status describe_free_node(const void *pointer, DeviceWork *work) {
    *work = (DeviceWork){.kind = WORK_GRAPH_FREE};
    return graph_memory_at(pointer, &work->memory);
}

Status graph_node_describe(struct cudaGraphNodeParams *is, const GraphNode *node, Context *context,
                           DeviceWork *work) {
    if (!is) return IS_NULL("the description of the node");
    switch (is->type) {
    case cudaGraphNodeTypeKernel:
        return graph_kernel_work((const void *)&is->kernel, node, context, work);
    case cudaGraphNodeTypeMemcpy: return copy_volume(&is->memcpy.copyParams, work);
    case cudaGraphNodeTypeMemset: return describe_fill_node((const void *)&is->memset, work);
    case cudaGraphNodeTypeHost: return describe_host_node((const void *)&is->host, work);
    case cudaGraphNodeTypeGraph: return describe_graph_node(is->graph.graph, work);
    case cudaGraphNodeTypeEmpty: return describe_empty_node(work);
    case cudaGraphNodeTypeWaitEvent:
        return describe_event_node(WORK_EVENT_WAIT, is->eventWait.event, work);
    case cudaGraphNodeTypeEventRecord:
        return describe_event_node(WORK_EVENT_RECORD, is->eventRecord.event, work);
    case cudaGraphNodeTypeMemAlloc: return describe_allocation_node((void *)&is->alloc, work);
    case cudaGraphNodeTypeMemFree: return describe_free_node(is->free.dptr, work);
    default:
        return is->type < cudaGraphNodeTypeCount
                   ? status_unsupported(
                         "conditional, external-semaphore or memory-operation graph nodes")
                   : UNKNOWN_ENUM("a type of node", is->type);
    }
}

// ---- Adding and changing ----

Status graph_node_add(GraphNode **node, Graph *graph, GraphNode *const *after, size_t count,
                      const DeviceWork *work) {
    if (!node) return graph_work_refuse(*work, FAILED(cudaErrorInvalidValue));
    return graph_add_node(graph, after, count, *work, thread_context(), node);
}

Status graph_node_change(GraphNode *node, const DeviceWork *work) {
    Status refusal = node_check(node, work->kind);
    if (!refusal && work_is_on_graph_memory(work))
        refusal = INVALID(NULL, "a node that allocates or frees cannot be changed");
    if (refusal) return graph_work_refuse(*work, refusal);
    node_set_work(node, *work);
    return STATUS_OK;
}

Status graph_node_change_in_exec(GraphNode *node, const DeviceWork *work) {
    return work_is_on_graph_memory(work) ? graph_node_change(node, work)
                                         : graph_update_node(node, *work);
}

#define NODE_API(to_add, in_graph, in_exec, parameters, ...)  \
    API(to_add, TO_ADD parameters, ADD(__VA_ARGS__));         \
    API(in_graph, TO_CHANGE parameters, CHANGE(__VA_ARGS__)); \
    API(in_exec, TO_CHANGE_IN_EXEC parameters, CHANGE_IN_EXEC(__VA_ARGS__))

// The names follow "cuda" and "cu". For a memset, the driver's also take a context.
#define NODE_BOTH(to_add, in_graph, in_exec, parameters, ...)                                \
    BOTH_ON_OBJECT(cuda##to_add, cu##to_add, TO_ADD parameters, ADD(__VA_ARGS__));           \
    BOTH_ON_OBJECT(cuda##in_graph, cu##in_graph, TO_CHANGE parameters, CHANGE(__VA_ARGS__)); \
    BOTH_ON_OBJECT(cuda##in_exec, cu##in_exec, TO_CHANGE_IN_EXEC parameters,                 \
                   CHANGE_IN_EXEC(__VA_ARGS__))

API(cudaGraphAddKernelNode, TO_ADD(const struct cudaKernelNodeParams *is),
    ADD(graph_kernel_work(is, NULL, thread_context(), &work)));
KERNEL_CHANGE_API(API, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
                  const struct cudaKernelNodeParams, graph_kernel_work);
NODE_API(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
         (const struct cudaMemcpy3DParms *is), copy_volume(is, &work));
NODE_API(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
         cudaGraphExecMemcpyNodeSetParams1D,
         (void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction),
         copy_linear(to, from, bytes, direction, &work));
NODE_API(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
         cudaGraphExecMemcpyNodeSetParamsToSymbol,
         (const void *symbol, const void *from, size_t bytes, size_t offset,
          enum cudaMemcpyKind direction),
         copy_to_symbol(symbol, from, bytes, offset, direction, &work));
NODE_API(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
         cudaGraphExecMemcpyNodeSetParamsFromSymbol,
         (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction),
         copy_from_symbol(to, symbol, bytes, offset, direction, &work));
NODE_BOTH(GraphAddMemsetNode, GraphMemsetNodeSetParams, GraphExecMemsetNodeSetParams,
          (const struct cudaMemsetParams *is), describe_fill_node(is, &work));
NODE_BOTH(GraphAddHostNode, GraphHostNodeSetParams, GraphExecHostNodeSetParams,
          (const struct cudaHostNodeParams *is), describe_host_node(is, &work));
NODE_BOTH(GraphAddEventRecordNode, GraphEventRecordNodeSetEvent, GraphExecEventRecordNodeSetEvent,
          (cudaEvent_t event), describe_event_node(WORK_EVENT_RECORD, event, &work));
NODE_BOTH(GraphAddEventWaitNode, GraphEventWaitNodeSetEvent, GraphExecEventWaitNodeSetEvent,
          (cudaEvent_t event), describe_event_node(WORK_EVENT_WAIT, event, &work));

BOTH_ON_OBJECT(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, TO_ADD(cudaGraph_t child),
               ADD(describe_child_node(child, &work)));
BOTH_ON_OBJECT(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams,
               TO_CHANGE_IN_EXEC(cudaGraph_t child),
               CHANGE_IN_EXEC(describe_graph_node(child, &work)));
BOTH_BEYOND_CONTEXTS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, (NEW_NODE, size_t count),
                     ADD(describe_empty_node(&work)));
BOTH_ON_OBJECT(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode,
               TO_ADD(struct cudaMemAllocNodeParams *is), ADD(describe_allocation_node(is, &work)));
BOTH_ON_OBJECT(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, TO_ADD(void *pointer),
               ADD(describe_free_node(pointer, &work)));
REVISED_API(cudaGraphAddNode,
            (NEW_NODE, IGNORED_EDGE_DATA, size_t count, struct cudaGraphNodeParams *is),
            ADD(graph_node_describe(is, NULL, thread_context(), &work)));
CUDA12_API(cudaGraphAddNode, TO_ADD(struct cudaGraphNodeParams *is),
           ADD(graph_node_describe(is, NULL, thread_context(), &work)));
KERNEL_CHANGE_API(API, cudaGraphNodeSetParams, cudaGraphExecNodeSetParams,
                  struct cudaGraphNodeParams, graph_node_describe);

// ---- Reading back ----

static void read_back_copy_end(const CopyEnd *end, cudaArray_t *array, struct cudaPos *at,
                               struct cudaPitchedPtr *pitched) {
    *array = (cudaArray_t)end->array;
    *at = end->at;
    if (array_element_bytes(end->array)) at->x /= array_element_bytes(end->array);
    uint64_t start = end->address - (end->at.z * end->rows + end->at.y) * end->pitch - end->at.x;
    if (!end->array)
        *pitched = (struct cudaPitchedPtr){pointer_to(start), end->pitch, end->pitch, end->rows};
}

struct cudaMemcpy3DParms graph_node_copy_parameters(const CopyWork *copy) {
    struct cudaMemcpy3DParms is = {.extent = copy->extent, .kind = copy->direction};
    read_back_copy_end(&copy->from, &is.srcArray, &is.srcPos, &is.srcPtr);
    read_back_copy_end(&copy->to, &is.dstArray, &is.dstPos, &is.dstPtr);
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

#define GET_API(name, kind, Type, ...) API(name, TO_CHANGE(Type *is), READ_BACK(kind, __VA_ARGS__))
#define GET_BOTH(name, symbol, kind, Type, ...) \
    BOTH_ON_OBJECT(name, symbol, TO_CHANGE(Type *is), READ_BACK(kind, __VA_ARGS__))

GET_API(cudaGraphKernelNodeGetParams, WORK_KERNEL, struct cudaKernelNodeParams,
        graph_kernel_parameters(node));
GET_API(cudaGraphMemcpyNodeGetParams, WORK_COPY, struct cudaMemcpy3DParms,
        graph_node_copy_parameters(&node->work.copy));
GET_BOTH(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams, WORK_FILL,
         struct cudaMemsetParams, fill_parameters(&node->work.fill));
GET_BOTH(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams, WORK_HOST, struct cudaHostNodeParams,
         (struct cudaHostNodeParams){node->work.host.function, node->work.host.data});
GET_BOTH(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph, WORK_GRAPH, cudaGraph_t,
         node->work.graph);
GET_BOTH(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent, WORK_EVENT_RECORD,
         cudaEvent_t, node->work.event);
GET_BOTH(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent, WORK_EVENT_WAIT, cudaEvent_t,
         node->work.event);
GET_BOTH(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams, WORK_GRAPH_ALLOCATE,
         struct cudaMemAllocNodeParams, allocation_parameters(&node->work.memory->range));
GET_BOTH(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, WORK_GRAPH_FREE, void *,
         pointer_to(node->work.memory->range.address));
