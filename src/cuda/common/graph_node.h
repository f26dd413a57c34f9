// The forms of the functions that add a graph's node, change it, and read it back.
#pragma once

#include "cuda/common/api.h"
#include "device/graph/exec.h"

// The arguments are those of graph_kernel_work.
Status graph_node_describe(struct cudaGraphNodeParams *is, const GraphNode *node, Context *context,
                           DeviceWork *work);
Status graph_node_add(GraphNode **node, Graph *graph, GraphNode *const *after, size_t count,
                      const DeviceWork *work);
Status graph_node_change(GraphNode *node, const DeviceWork *work);
Status graph_node_change_in_exec(GraphNode *node, const DeviceWork *work);
struct cudaMemcpy3DParms graph_node_copy_parameters(const CopyWork *copy);

#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after
#define TO_ADD(...) (NEW_NODE, size_t count, __VA_ARGS__)
#define TO_CHANGE(...) (cudaGraphNode_t node, __VA_ARGS__)
#define TO_CHANGE_IN_EXEC(...) (cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__)

// Each takes an expression that describes `work`. In the last, `node` is the executable graph's.
#define ADD(...) WITH_WORK((__VA_ARGS__) ?: graph_node_add(node, graph, after, count, &work))
#define CHANGE(...) \
    WITH_WORK(handle_check(node, HANDLE_NODE) ?: (__VA_ARGS__) ?: graph_node_change(node, &work))
#define CHANGE_IN_EXEC(...) \
    WITH_WORK(graph_exec_node(exec, node, &node) ?: (__VA_ARGS__) ?: graph_node_change_in_exec(node, &work))

#define READ_BACK(kind, ...) (node_check(node, kind) ?: PUT(is, __VA_ARGS__))

// A kernel that is changed moves to the current device, but in an executable graph stays on its
// own.
#define KERNEL_CHANGE_API(form, in_graph, in_exec, Description, describe) \
    form(in_graph, TO_CHANGE(Description *is),                            \
         CHANGE(describe(is, node, thread_context(), &work)));            \
    form(in_exec, TO_CHANGE_IN_EXEC(Description *is),                     \
         CHANGE_IN_EXEC(describe(is, node, node->context, &work)))
