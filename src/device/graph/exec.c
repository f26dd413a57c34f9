// Executable graphs. A launch queues the nodes in its stream, one after another.
#include "device/graph/exec.h"

#include "base/vec.h"
#include "device/graph/capture.h"
#include "device/graph/update.h"
#include "device/handle.h"
#include "device/objects/graph_memory.h"
#include "device/schedule/event.h"

typedef struct CUgraphExec_st {
    Graph *graph;
    uint32_t id;
    unsigned long long flags;
    Task *last_launch; // its end, or NULL
} GraphExec;

// The ids of those that allocate or free memory: a set.
static struct { uint32_t key; } * with_memory;

static Node *find_at_any_depth(const Graph *graph, const Node *original) {
    Node *found = graph_find_clone(graph, original);
    for (ptrdiff_t i = 0; !found && i < arrlen(graph->nodes); i++)
        if (graph->nodes[i]->work.kind == WORK_GRAPH)
            found = find_at_any_depth(graph->nodes[i]->work.graph, original);
    return found;
}

Node *graph_exec_node(cudaGraphExec_t exec, const Node *original) {
    if (!handle_check(exec, HANDLE_GRAPH_EXEC) || !handle_check(original, HANDLE_NODE)) return NULL;
    Node *node = find_at_any_depth(exec->graph, original);
    return node ? node
                : FAIL(NULL, "pass a node of the graph that was instantiated.",
                       "the node was not in the graph when that was instantiated");
}

static bool has_cycle(const Graph *graph) {
    Node **order = graph_order(graph);
    bool cycle = arrlen(order) != arrlen(graph->nodes);
    arrfree(order);
    return cycle;
}

static cudaError_t instantiate(cudaGraphExec_t *exec, Graph *graph, unsigned long long flags) {
    static uint32_t last_id;
    if (!exec) return IS_NULL("the place for the result");
    if (!handle_check(graph, HANDLE_GRAPH)) return cudaErrorInvalidValue;
    if (has_cycle(graph)) return INVALID(NULL, "the graph's edges form a cycle");
    if (hmgeti(with_memory, graph->instance) >= 0)
        TRY(graph_memory_forbid(graph, "have two executable graphs at once"));
    if (flags & cudaGraphInstantiateFlagDeviceLaunch)
        return unsupported("launching graphs from a kernel");
    *exec = handle_new(HANDLE_GRAPH_EXEC, sizeof **exec);
    **exec = (GraphExec){graph_clone(graph), ++last_id, flags, NULL};
    graph->instance = last_id;
    if (graph->has_memory) hmputs(with_memory, (__typeof__(*with_memory)){last_id});
    return cudaSuccess;
}

static cudaError_t instantiate_with(cudaGraphExec_t *exec, Graph *graph,
                                    cudaGraphInstantiateParams *request) {
    if (!request) return cudaErrorInvalidValue;
    cudaError_t result = instantiate(exec, graph, request->flags);
    request->errNode_out = NULL;
    request->result_out = result ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
    return result;
}

static cudaError_t destroy(GraphExec *exec) {
    if (!handle_check(exec, HANDLE_GRAPH_EXEC)) return cudaErrorInvalidValue;
    handle_forget(exec);
    (void)hmdel(with_memory, exec->id);
    task_release(exec->last_launch);
    graph_free(exec->graph);
    free(exec);
    return cudaSuccess;
}

// Appends the nodes that a launch runs, in order, with those of its children in their place.
static void flatten(const Graph *graph, Node ***nodes) {
    Node **order = graph_order(graph);
    arreach(node, order) {
        if ((*node)->work.kind == WORK_GRAPH)
            flatten((*node)->work.graph, nodes);
        else if (!(*node)->disabled)
            arrput(*nodes, *node);
    }
    arrfree(order);
}

static void queue_node(Queue *queue, const Node *node, uint32_t graph) {
    const Work *work = &node->work;
    if (work->kind == WORK_EVENT_RECORD || work->kind == WORK_EVENT_WAIT) {
        if (handle_is(work->event, HANDLE_EVENT))
            (work->kind == WORK_EVENT_RECORD ? event_mark : event_await)(work->event, queue);
        return;
    }
    if (work->kind == WORK_GRAPH_ALLOCATE || work->kind == WORK_GRAPH_FREE)
        graph_memory_queue(work);
    queue_add_node(queue, work_duplicate(work), graph, node->context);
}

// For cudaGraphInstantiateFlagAutoFreeOnLaunch.
static void free_leftovers(Queue *queue, Node **nodes, uint32_t graph) {
    arreach(entry, nodes) {
        Node freeing = **entry;
        if (freeing.work.kind != WORK_GRAPH_ALLOCATE ||
            !graph_memory_is_allocated(freeing.work.memory))
            continue;
        freeing.work.kind = WORK_GRAPH_FREE;
        queue_node(queue, &freeing, graph);
    }
}

// A launch follows the one before it, whatever their streams.
static cudaError_t queue_launch(GraphExec *exec, Queue *queue, Node **nodes) {
    bool frees_first = exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
    TRY(graph_memory_check_launch(nodes, frees_first));
    Task *before = exec->last_launch;
    if (before && !before->done && before != queue->last)
        task_release(queue_add(queue, (Work){.kind = WORK_NOTHING}, before));
    if (frees_first) free_leftovers(queue, nodes, exec->id);
    arreach(node, nodes) queue_node(queue, *node, exec->id);
    task_release(exec->last_launch);
    exec->last_launch = task_keep(queue->last);
    return cudaSuccess;
}

static cudaError_t launch(GraphExec *exec, Queue *queue) {
    if (!handle_check(exec, HANDLE_GRAPH_EXEC)) return cudaErrorInvalidValue;
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (queue->capture)
        return capture_add(queue, (Work){.kind = WORK_GRAPH, .graph = graph_clone(exec->graph)});
    TRY(capture_refuse_use(queue));
    Node **nodes = NULL;
    flatten(exec->graph, &nodes);
    cudaError_t result = queue_launch(exec, queue, nodes);
    arrfree(nodes);
    return result;
}

#define IF_EXEC(exec, ...) \
    (handle_check(exec, HANDLE_GRAPH_EXEC) ? (__VA_ARGS__) : cudaErrorInvalidValue)

API(cudaGraphInstantiate, (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
    instantiate(exec, graph, flags));
API(cudaGraphInstantiateWithFlags,
    (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
    instantiate(exec, graph, flags));
STREAM_API(cudaGraphInstantiateWithParams,
           (cudaGraphExec_t * exec, cudaGraph_t graph, cudaGraphInstantiateParams *request),
           instantiate_with(exec, graph, request));
API(cudaGraphExecDestroy, (cudaGraphExec_t exec), destroy(exec));
API(cudaGraphExecGetFlags, (cudaGraphExec_t exec, unsigned long long *flags),
    IF_EXEC(exec, PUT(flags, exec->flags)));
STREAM_API(cudaGraphUpload, (cudaGraphExec_t exec), IF_EXEC(exec, cudaSuccess));
STREAM_API(cudaGraphLaunch, (cudaGraphExec_t exec, cudaStream_t stream),
           launch(exec, queue_of(stream)));

// ---- Updates ----

static cudaError_t update(GraphExec *exec, const Graph *graph,
                          cudaGraphExecUpdateResultInfo *info) {
    if (!info) return IS_NULL("the place for the result");
    *info = (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateError};
    if (!handle_check(graph, HANDLE_GRAPH)) return cudaErrorInvalidValue;
    return graph_update(exec->graph, graph, info) ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
}

static cudaError_t set_enabled(Node *node, bool enabled) {
    if (!node) return cudaErrorInvalidValue;
    WorkKind kind = node->work.kind;
    if (kind != WORK_KERNEL && kind != WORK_COPY && kind != WORK_FILL && kind != WORK_NOTHING)
        return INVALID(NULL, "only a kernel, memcpy or memset node can be enabled or disabled");
    node->disabled = !enabled;
    return cudaSuccess;
}

API(cudaGraphExecUpdate,
    (cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info),
    IF_EXEC(exec, update(exec, graph, info)));
API(cudaGraphNodeSetEnabled, (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled),
    set_enabled(graph_exec_node(exec, node), enabled));
API(cudaGraphNodeGetEnabled, (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *enabled),
    graph_exec_node(exec, node) ? PUT(enabled, !graph_exec_node(exec, node)->disabled)
                                : cudaErrorInvalidValue);
