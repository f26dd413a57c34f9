// Changes to an executable graph, by the rules in the reference for cudaGraphExecUpdate.
#include "device/graph/update.h"

#include "base/vec.h"

#define REFUSE(verdict, ...)                           \
    (info->result = cudaGraphExecUpdateError##verdict, \
     FAIL(cudaErrorGraphExecUpdateFailure, "instantiate the graph anew.", __VA_ARGS__))

// Managed memory may stand for either side.
static bool ends_are_in_same_place(const CopyEnd *old, const CopyEnd *new) {
    enum { ANY, HOST, DEVICE, ARRAY };
    static const int places[MEMORY_KINDS] = {[MEMORY_PAGEABLE] = HOST,
                                             [MEMORY_PINNED] = HOST,
                                             [MEMORY_DEVICE] = DEVICE,
                                             [MEMORY_DEVICE_STATIC] = DEVICE,
                                             [MEMORY_ARRAY] = ARRAY};
    int before = places[old->memory], after = places[new->memory];
    return before == ANY || after == ANY ||
           (before == after && (before == HOST || old->device == new->device));
}

static Status judge_kernel_update(const KernelWork *old, const KernelWork *new,
                                  cudaGraphExecUpdateResultInfo *info) {
    const Context *from = old->function->context, *to = new->function->context;
    if (from != to)
        return REFUSE(UnsupportedFunctionChange,
                      "a kernel node would move from device %d to device %d", from->device,
                      to->device);
    if (old->cooperative != new->cooperative)
        return REFUSE(AttributesChanged, "a kernel node would change whether it is cooperative");
    return STATUS_OK;
}

static Status judge_fill_update(const FillWork *old, const FillWork *new,
                                cudaGraphExecUpdateResultInfo *info) {
    if (!ends_are_in_same_place(&old->to, &new->to))
        return REFUSE(ParametersChanged,
                      "a memset node would move to another kind of memory, or another device");
    if (old->extent.height != new->extent.height ||
        (old->extent.height > 1 &&
         (old->extent.width != new->extent.width || old->to.pitch != new->to.pitch)))
        return REFUSE(ParametersChanged, "a memset node of several rows would change its shape");
    return STATUS_OK;
}

static Status judge_graph_update(const Graph *old, const Graph *new,
                                 cudaGraphExecUpdateResultInfo *info);

static Status judge_work_update(const DeviceWork *old, const DeviceWork *new,
                                cudaGraphExecUpdateResultInfo *info) {
    if (old->kind != new->kind) return REFUSE(NodeTypeChanged, "a node would change its type");
    if (old->kind == WORK_KERNEL) return judge_kernel_update(&old->kernel, &new->kernel, info);
    if (old->kind == WORK_FILL) return judge_fill_update(&old->fill, &new->fill, info);
    if (old->kind == WORK_GRAPH) return judge_graph_update(old->graph, new->graph, info);
    if (old->kind == WORK_COPY && !(ends_are_in_same_place(&old->copy.to, &new->copy.to) &&
                                    ends_are_in_same_place(&old->copy.from, &new->copy.from)))
        return REFUSE(ParametersChanged,
                      "a memcpy node would move to another kind of memory, or another device");
    return STATUS_OK;
}

static Status judge_edges_update(const GraphNode *old, const GraphNode *new,
                                 cudaGraphExecUpdateResultInfo *info) {
    if (arrlen(old->after) != arrlen(new->after))
        return REFUSE(TopologyChanged, "node %zu has %td dependencies, and had %td", new->index,
                      arrlen(new->after), arrlen(old->after));
    for (ptrdiff_t i = 0; i < arrlen(old->after); i++) {
        if (old->after[i]->index == new->after[i]->index) continue;
        info->errorFromNode = new->after[i];
        return REFUSE(TopologyChanged, "node %zu follows node %zu, where it followed node %zu",
                      new->index, new->after[i]->index, old->after[i]->index);
    }
    return STATUS_OK;
}

static Status judge_graph_update(const Graph *old, const Graph *new,
                                 cudaGraphExecUpdateResultInfo *info) {
    if (arrlen(old->nodes) != arrlen(new->nodes))
        return REFUSE(TopologyChanged, "the graph has %td nodes, and had %td", arrlen(new->nodes),
                      arrlen(old->nodes));
    for (ptrdiff_t i = 0; i < arrlen(old->nodes); i++) {
        Status verdict = judge_edges_update(old->nodes[i], new->nodes[i], info);
        if (!verdict) verdict = judge_work_update(&old->nodes[i]->work, &new->nodes[i]->work, info);
        if (verdict && !info->errorNode) info->errorNode = new->nodes[i];
        if (verdict) return verdict;
    }
    return STATUS_OK;
}

// The nodes stay, and with them what they stand for and whether they are enabled.
static void replace_node_work(GraphNode *node, const DeviceWork *work) {
    if (work->kind != WORK_GRAPH) return node_set_work(node, work_duplicate(work));
    for (ptrdiff_t i = 0; i < arrlen(work->graph->nodes); i++)
        replace_node_work(node->work.graph->nodes[i], &work->graph->nodes[i]->work);
    shares_replace(&node->work.graph->shares, work->graph->shares);
}

Status graph_update(Graph *graph, const Graph *source, cudaGraphExecUpdateResultInfo *info) {
    *info = (cudaGraphExecUpdateResultInfo){0};
    TRY(judge_graph_update(graph, source, info));
    for (ptrdiff_t i = 0; i < arrlen(graph->nodes); i++)
        replace_node_work(graph->nodes[i], &source->nodes[i]->work);
    shares_replace(&graph->shares, source->shares);
    return STATUS_OK;
}

Status graph_update_node(GraphNode *node, DeviceWork work) {
    Status refusal = judge_work_update(&node->work, &work, &(cudaGraphExecUpdateResultInfo){0});
    if (!refusal) replace_node_work(node, &work);
    bool are_graphs = work.kind == WORK_GRAPH && node->work.kind == WORK_GRAPH;
    graph_work_free(&work);
    return are_graphs ? refusal : status_recoded(refusal, cudaErrorInvalidValue);
}
