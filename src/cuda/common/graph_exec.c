// The API functions for executable graphs.
#include "cuda/common/api.h"
#include "device/calls/streams.h"
#include "device/graph/update.h"

static Status instantiate_graph(cudaGraphExec_t *exec, Graph *graph, unsigned long long flags) {
    return NEEDS_PLACE(exec) ?: graph_exec_new(graph, flags, exec);
}

static Status instantiate_graph_with(cudaGraphExec_t *exec, Graph *graph,
                                     cudaGraphInstantiateParams *request) {
    if (!request) return FAILED(cudaErrorInvalidValue);
    Status result = instantiate_graph(exec, graph, request->flags);
    request->errNode_out = NULL;
    bool is_cyclic = result && handle_is(graph, HANDLE_GRAPH) && graph_has_cycle(graph);
    request->result_out = is_cyclic ? cudaGraphInstantiateInvalidStructure
                          : result  ? cudaGraphInstantiateError
                                    : cudaGraphInstantiateSuccess;
    return result;
}

#define IF_EXEC(exec, ...) (handle_check(exec, HANDLE_GRAPH_EXEC) ?: (__VA_ARGS__))

API(cudaGraphInstantiate, (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
    instantiate_graph(exec, graph, flags));
BOTH(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
     (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
     instantiate_graph(exec, graph, flags));
BOTH_IN_STREAM(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams,
               (cudaGraphExec_t * exec, cudaGraph_t graph, cudaGraphInstantiateParams *request),
               instantiate_graph_with(exec, graph, request));
BOTH_BEYOND_CONTEXTS(cudaGraphExecDestroy, cuGraphExecDestroy, (cudaGraphExec_t exec),
                     IF_EXEC(exec, graph_exec_free(exec), STATUS_OK));
BOTH_ON_OBJECT(cudaGraphExecGetFlags, cuGraphExecGetFlags,
               (cudaGraphExec_t exec, unsigned long long *flags),
               IF_EXEC(exec, PUT(flags, exec->flags)));
BOTH_IN_STREAM(cudaGraphUpload, cuGraphUpload, (cudaGraphExec_t exec), IF_EXEC(exec, STATUS_OK));
BOTH_IN_STREAM(cudaGraphLaunch, cuGraphLaunch, (cudaGraphExec_t exec, cudaStream_t stream),
               IF_EXEC(exec, IN_STREAM(stream, stream_launch_graph(thread_caller(), queue, exec))));

// ---- Updates ----

static Status update_executable_graph(GraphExec *exec, const Graph *graph,
                                      cudaGraphExecUpdateResultInfo *info) {
    if (!info) return IS_NULL("the place for the result");
    *info = (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateError};
    TRY(handle_check(graph, HANDLE_GRAPH));
    return graph_update(exec->graph, graph, info);
}

static Status set_node_enabled(const GraphExec *exec, GraphNode *node, bool enabled) {
    TRY(graph_exec_node(exec, node, &node));
    WorkKind kind = node->work.kind;
    if (!work_kind_computes(kind) && kind != WORK_COPY && kind != WORK_FILL && kind != WORK_NOTHING)
        return INVALID(NULL, "only a kernel, memcpy or memset node can be enabled or disabled");
    node->disabled = !enabled;
    return STATUS_OK;
}

BOTH_ON_OBJECT(cudaGraphExecUpdate, cuGraphExecUpdate_v2,
               (cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info),
               IF_EXEC(exec, update_executable_graph(exec, graph, info)));
BOTH_ON_OBJECT(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled,
               (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled),
               set_node_enabled(exec, node, enabled));
BOTH_ON_OBJECT(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled,
               (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *enabled),
               graph_exec_node(exec, node, &node) ?: PUT(enabled, !node->disabled));
// The first forms also take a place for the node at fault, and for a log.
DRIVER_API(cuGraphInstantiate_v2, (cudaGraphExec_t * exec, cudaGraph_t graph),
           instantiate_graph(exec, graph, 0));
DRIVER_SYNONYM(cuGraphInstantiate, cuGraphInstantiate_v2);
