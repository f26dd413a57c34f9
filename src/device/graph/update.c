// Changes to an executable graph, by the rules in the reference for cudaGraphExecUpdate.
#include "device/graph/update.h"

#include "base/vec.h"

typedef enum cudaGraphExecUpdateResult Verdict;

#define REFUSE(verdict, ...) \
    FAIL(cudaGraphExecUpdateError##verdict, "instantiate the graph anew.", __VA_ARGS__)

// Managed memory may stand for either side.
static bool is_same_place(const CopyEnd *old, const CopyEnd *new) {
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

static Verdict judge_kernel(const KernelWork *old, const KernelWork *new) {
    if (old->context != new->context)
        return REFUSE(UnsupportedFunctionChange,
                      "a kernel node would move from device %d to device %d", old->context->device,
                      new->context->device);
    if (old->cooperative != new->cooperative)
        return REFUSE(AttributesChanged, "a kernel node would change whether it is cooperative");
    return cudaGraphExecUpdateSuccess;
}

static Verdict judge_fill(const FillWork *old, const FillWork *new) {
    if (!is_same_place(&old->to, &new->to))
        return REFUSE(ParametersChanged,
                      "a memset node would move to another kind of memory, or another device");
    if (old->extent.height != new->extent.height ||
        (old->extent.height > 1 &&
         (old->extent.width != new->extent.width || old->to.pitch != new->to.pitch)))
        return REFUSE(ParametersChanged, "a memset node of several rows would change its shape");
    return cudaGraphExecUpdateSuccess;
}

static Verdict judge_graph(const Graph *old, const Graph *new, cudaGraphExecUpdateResultInfo *info);

static Verdict judge_work(const Work *old, const Work *new, cudaGraphExecUpdateResultInfo *info) {
    if (old->kind != new->kind) return REFUSE(NodeTypeChanged, "a node would change its type");
    if (old->kind == WORK_KERNEL) return judge_kernel(&old->kernel, &new->kernel);
    if (old->kind == WORK_FILL) return judge_fill(&old->fill, &new->fill);
    if (old->kind == WORK_GRAPH) return judge_graph(old->graph, new->graph, info);
    if (old->kind == WORK_COPY && !(is_same_place(&old->copy.to, &new->copy.to) &&
                                    is_same_place(&old->copy.from, &new->copy.from)))
        return REFUSE(ParametersChanged,
                      "a memcpy node would move to another kind of memory, or another device");
    return cudaGraphExecUpdateSuccess;
}

static Verdict judge_edges(const Node *old, const Node *new, cudaGraphExecUpdateResultInfo *info) {
    if (arrlen(old->after) != arrlen(new->after))
        return REFUSE(TopologyChanged, "node %zu has %td dependencies, and had %td", new->index,
                      arrlen(new->after), arrlen(old->after));
    for (ptrdiff_t i = 0; i < arrlen(old->after); i++) {
        if (old->after[i]->index == new->after[i]->index) continue;
        info->errorFromNode = new->after[i];
        return REFUSE(TopologyChanged, "node %zu follows node %zu, where it followed node %zu",
                      new->index, new->after[i]->index, old->after[i]->index);
    }
    return cudaGraphExecUpdateSuccess;
}

static Verdict judge_graph(const Graph *old, const Graph *new,
                           cudaGraphExecUpdateResultInfo *info) {
    if (arrlen(old->nodes) != arrlen(new->nodes))
        return REFUSE(TopologyChanged, "the graph has %td nodes, and had %td", arrlen(new->nodes),
                      arrlen(old->nodes));
    for (ptrdiff_t i = 0; i < arrlen(old->nodes); i++) {
        Verdict verdict = judge_edges(old->nodes[i], new->nodes[i], info);
        if (!verdict) verdict = judge_work(&old->nodes[i]->work, &new->nodes[i]->work, info);
        if (verdict && !info->errorNode) info->errorNode = new->nodes[i];
        if (verdict) return verdict;
    }
    return cudaGraphExecUpdateSuccess;
}

// The nodes stay, and with them what they stand for and whether they are enabled.
static void take_work(Node *node, const Work *work) {
    if (work->kind != WORK_GRAPH) return node_set_work(node, work_duplicate(work));
    for (ptrdiff_t i = 0; i < arrlen(work->graph->nodes); i++)
        take_work(node->work.graph->nodes[i], &work->graph->nodes[i]->work);
}

bool graph_update(Graph *graph, const Graph *source, cudaGraphExecUpdateResultInfo *info) {
    *info = (cudaGraphExecUpdateResultInfo){0};
    if ((info->result = judge_graph(graph, source, info))) return false;
    for (ptrdiff_t i = 0; i < arrlen(graph->nodes); i++)
        take_work(graph->nodes[i], &source->nodes[i]->work);
    return true;
}

cudaError_t graph_update_node(Node *node, Work work) {
    if (work.kind == WORK_INVALID ||
        judge_work(&node->work, &work, &(cudaGraphExecUpdateResultInfo){0}))
        return work_refuse(work, work.kind == WORK_GRAPH && node->work.kind == WORK_GRAPH
                                     ? cudaErrorGraphExecUpdateFailure
                                     : cudaErrorInvalidValue);
    take_work(node, &work);
    work_free(&work);
    return cudaSuccess;
}
