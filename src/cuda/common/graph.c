// The API functions that make graphs, change their edges, and ask about their shape.
#include "device/graph/graph.h"

#include <stdio.h>
#include <string.h>

#include "base/vec.h"
#include "cuda/common/api.h"

static Status destroy_graph(Graph *graph) {
    TRY(handle_check(graph, HANDLE_GRAPH));
    if (graph->is_child)
        return INVALID("destroy its parent.", "the graph belongs to a node of another");
    graph_free(graph);
    return STATUS_OK;
}

static Status clone_graph_for_program(cudaGraph_t *clone, const Graph *graph) {
    TRY(handle_check(graph, HANDLE_GRAPH));
    TRY(graph_forbid_memory(graph, "be cloned"));
    TRY(PUT(clone, graph_clone(graph)));
    (*clone)->is_child = false;
    return STATUS_OK;
}

static Status print_graph_as_dot(const Graph *graph, const char *path) {
    TRY(handle_check(graph, HANDLE_GRAPH) ?: REQUIRE(path));
    FILE *file = fopen(path, "we");
    if (!file) return FAILED(cudaErrorOperatingSystem);
    fputs("digraph dot {\n", file);
    arreach(entry, graph->nodes) {
        const GraphNode *node = *entry;
        fprintf(file, "%zu [label=\"%zu %s\"];\n", node->index, node->index,
                node->work.kind == WORK_KERNEL ? node->work.kernel.function->kernel->name : "");
        arreach(other, node->after) fprintf(file, "%zu -> %zu;\n", (*other)->index, node->index);
    }
    fputs("}\n", file);
    return fclose(file) == 0 ? STATUS_OK : FAILED(cudaErrorOperatingSystem);
}

static Status find_node_in_clone(cudaGraphNode_t *node, const GraphNode *original,
                                 const Graph *clone) {
    TRY(handle_check(clone, HANDLE_GRAPH) ?: handle_check(original, HANDLE_NODE));
    GraphNode *found = graph_find_clone(clone, original);
    return REQUIRE(found) ?: PUT(node, found);
}

BOTH_BEYOND_CONTEXTS(cudaGraphCreate, cuGraphCreate, (cudaGraph_t * graph, unsigned flags),
                     flags ? FAILED(cudaErrorInvalidValue) : PUT(graph, graph_new()));
BOTH_BEYOND_CONTEXTS(cudaGraphDestroy, cuGraphDestroy, (cudaGraph_t graph), destroy_graph(graph));
BOTH_ON_OBJECT(cudaGraphClone, cuGraphClone, (cudaGraph_t * clone, cudaGraph_t graph),
               clone_graph_for_program(clone, graph));
BOTH_ON_OBJECT(cudaGraphNodeFindInClone, cuGraphNodeFindInClone,
               (cudaGraphNode_t * node, cudaGraphNode_t original, cudaGraph_t clone),
               find_node_in_clone(node, original, clone));
BOTH_ON_OBJECT(cudaGraphDebugDotPrint, cuGraphDebugDotPrint, (cudaGraph_t graph, const char *path),
               print_graph_as_dot(graph, path));

// ---- Changing the shape ----

#define EDGES cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to
BOTH_REVISED(cudaGraphAddDependencies, cuGraphAddDependencies_v2,
             (EDGES, IGNORED_EDGE_DATA, size_t count),
             graph_change_edges(graph, from, to, count, true));
BOTH_CUDA12(cudaGraphAddDependencies, cuGraphAddDependencies, (EDGES, size_t count),
            graph_change_edges(graph, from, to, count, true));
BOTH_REVISED(cudaGraphRemoveDependencies, cuGraphRemoveDependencies_v2,
             (EDGES, IGNORED_EDGE_DATA, size_t count),
             graph_change_edges(graph, from, to, count, false));
BOTH_CUDA12(cudaGraphRemoveDependencies, cuGraphRemoveDependencies, (EDGES, size_t count),
            graph_change_edges(graph, from, to, count, false));
BOTH_ON_OBJECT(cudaGraphDestroyNode, cuGraphDestroyNode, (cudaGraphNode_t node),
               graph_remove_node(node));

// ---- Asking about it ----

static enum cudaGraphNodeType node_type(const GraphNode *node) {
    switch (node->work.kind) {
    case WORK_KERNEL:
    case WORK_BLAS: return cudaGraphNodeTypeKernel;
    case WORK_COPY: return cudaGraphNodeTypeMemcpy;
    case WORK_FILL: return cudaGraphNodeTypeMemset;
    case WORK_HOST: return cudaGraphNodeTypeHost;
    case WORK_GRAPH: return cudaGraphNodeTypeGraph;
    case WORK_EVENT_RECORD: return cudaGraphNodeTypeEventRecord;
    case WORK_EVENT_WAIT: return cudaGraphNodeTypeWaitEvent;
    case WORK_GRAPH_ALLOCATE: return cudaGraphNodeTypeMemAlloc;
    case WORK_GRAPH_FREE: return cudaGraphNodeTypeMemFree;
    default: return cudaGraphNodeTypeEmpty;
    }
}

// With no room given, only counts. Room that is left over is cleared.
static Status list_nodes(GraphNode **nodes, GraphNode **room, cudaGraphEdgeData *edge_data,
                         size_t *count) {
    if (!count) return FAILED(cudaErrorInvalidValue);
    for (size_t i = 0; room && i < *count; i++) room[i] = i < arrlenu(nodes) ? nodes[i] : NULL;
    if (room && edge_data) memset(edge_data, 0, *count * sizeof *edge_data);
    if (!room || arrlenu(nodes) < *count) *count = arrlenu(nodes);
    return STATUS_OK;
}

static Status list_roots(const Graph *graph, GraphNode **room, size_t *count) {
    TRY(handle_check(graph, HANDLE_GRAPH));
    GraphNode **roots = NULL;
    arreach(node, graph->nodes) {
        if (!arrlen((*node)->after)) arrput(roots, *node);
    }
    Status result = list_nodes(roots, room, NULL, count);
    arrfree(roots);
    return result;
}

static Status list_edges(const Graph *graph, GraphNode **from, GraphNode **to,
                         cudaGraphEdgeData *edge_data, size_t *count) {
    TRY(handle_check(graph, HANDLE_GRAPH));
    if (!count || !from != !to) return FAILED(cudaErrorInvalidValue);
    GraphNode **starts = NULL, **ends = NULL;
    arreach(node, graph->nodes) {
        arreach(other, (*node)->after) {
            arrput(starts, *other);
            arrput(ends, *node);
        }
    }
    list_nodes(starts, from, edge_data, &(size_t){*count});
    list_nodes(ends, to, NULL, count);
    arrfree(starts);
    arrfree(ends);
    return STATUS_OK;
}

#define IF_NODE(node, ...) (handle_check(node, HANDLE_NODE) ?: (__VA_ARGS__))

BOTH_ON_OBJECT(cudaGraphGetNodes, cuGraphGetNodes,
               (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
               handle_check(graph, HANDLE_GRAPH) ?: list_nodes(graph->nodes, nodes, NULL, count));
BOTH_ON_OBJECT(cudaGraphGetRootNodes, cuGraphGetRootNodes,
               (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
               list_roots(graph, nodes, count));
BOTH_REVISED(cudaGraphGetEdges, cuGraphGetEdges_v2,
             (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
              cudaGraphEdgeData *edge_data, size_t *count),
             list_edges(graph, from, to, edge_data, count));
BOTH_CUDA12(cudaGraphGetEdges, cuGraphGetEdges,
            (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count),
            list_edges(graph, from, to, NULL, count));
BOTH_REVISED(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies_v2,
             (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edge_data,
              size_t *count),
             IF_NODE(node, list_nodes(node->after, nodes, edge_data, count)));
BOTH_CUDA12(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies,
            (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
            IF_NODE(node, list_nodes(node->after, nodes, NULL, count)));
BOTH_REVISED(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes_v2,
             (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edge_data,
              size_t *count),
             IF_NODE(node, list_nodes(node->before, nodes, edge_data, count)));
BOTH_CUDA12(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes,
            (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
            IF_NODE(node, list_nodes(node->before, nodes, NULL, count)));
BOTH_ON_OBJECT(cudaGraphNodeGetType, cuGraphNodeGetType,
               (cudaGraphNode_t node, enum cudaGraphNodeType *type),
               IF_NODE(node, PUT(type, node_type(node))));

// ---- The memory of all graphs ----

static Status access_graph_memory_account(int device, enum cudaGraphMemAttributeType attribute,
                                          uint64_t *value, bool set) {
    TRY(device_check(device));
    if (!value) return IS_NULL("the value");
    if (attribute < cudaGraphMemAttrUsedMemCurrent || attribute > cudaGraphMemAttrReservedMemHigh)
        return UNKNOWN_ENUM("a cudaGraphMemAttributeType", attribute);
    GraphMemoryAccount *account = graph_memory_account(device);
    uint64_t *most = attribute == cudaGraphMemAttrUsedMemHigh       ? &account->most_used
                     : attribute == cudaGraphMemAttrReservedMemHigh ? &account->most_reserved
                                                                    : NULL;
    if (!set) return PUT(value, most ? *most : account->used);
    if (!most || *value) return INVALID(NULL, "only a high watermark can be set, and only to 0");
    *most = account->used;
    return STATUS_OK;
}

BOTH_ON_OBJECT(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute,
               (int device, enum cudaGraphMemAttributeType attribute, void *value),
               access_graph_memory_account(device, attribute, value, false));
BOTH_ON_OBJECT(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute,
               (int device, enum cudaGraphMemAttributeType attribute, void *value),
               access_graph_memory_account(device, attribute, value, true));
BOTH_ON_OBJECT(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, (int device), device_check(device));
