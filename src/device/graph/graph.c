// Graphs: building them, changing their edges, and asking about their shape.
#include "device/graph/graph.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/objects/graph_memory.h"
#include "device/objects/module.h"

Graph *graph_new(void) {
    static uint64_t last_id;
    Graph *graph = handle_new(HANDLE_GRAPH, sizeof *graph);
    graph->id = ++last_id;
    return graph;
}

void node_set_work(Node *node, Work work) {
    // Programs go on using the arguments that cudaGraphKernelNodeGetParams pointed to.
    KernelWork *old = &node->work.kernel;
    if (work.kind == WORK_KERNEL && node->work.kind == WORK_KERNEL &&
        old->parameter_bytes == work.kernel.parameter_bytes) {
        char *kept = memcpy(old->parameters, work.kernel.parameters, old->parameter_bytes);
        old->parameters = work.kernel.parameters;
        work.kernel.parameters = kept;
    }
    work_free(&node->work);
    node->work = work;
    if (work.kind == WORK_KERNEL) node->context = work.kernel.context;
}

bool node_check(const Node *node, WorkKind kind) {
    return handle_check(node, HANDLE_NODE) &&
           (node->work.kind == kind || FAIL(false, "ask cudaGraphNodeGetType first.",
                                            "the node is of another type than this call is for"));
}

cudaLaunchAttributeValue *node_hints(Node *node) {
    if (!node->hints) node->hints = xcalloc(ATTRIBUTE_IDS, sizeof *node->hints);
    return node->hints;
}

void node_copy_hints(Node *to, const Node *from) {
    size_t bytes = ATTRIBUTE_IDS * sizeof *to->hints;
    if (from->hints)
        memmove(node_hints(to), from->hints, bytes);
    else if (to->hints)
        memset(to->hints, 0, bytes);
}

static Node *add_node(Graph *graph, Work work, Context *context) {
    static uint64_t last_id;
    Node *node = handle_new(HANDLE_NODE, sizeof *node);
    *node =
        (Node){.graph = graph, .context = context, .id = ++last_id, .index = arrlenu(graph->nodes)};
    node_set_work(node, work);
    arrput(graph->nodes, node);
    return node;
}

static ptrdiff_t position_in(Node **nodes, const Node *node) {
    for (ptrdiff_t i = 0; i < arrlen(nodes); i++)
        if (nodes[i] == node) return i;
    return -1;
}

static void add_edge(Node *from, Node *to) {
    arrput(to->after, from);
    arrput(from->before, to);
}

static void remove_edge(Node *from, Node *to) {
    ptrdiff_t dependency = position_in(to->after, from), dependent = position_in(from->before, to);
    arrdel(to->after, dependency);
    arrdel(from->before, dependent);
}

static void free_node(Node *node) {
    handle_forget(node);
    work_free(&node->work);
    arrfree(node->after);
    arrfree(node->before);
    arrfree(node->arguments);
    free(node->hints);
    free(node);
}

void graph_free(Graph *graph) {
    handle_forget(graph);
    arreach(node, graph->nodes) free_node(*node);
    arrfree(graph->nodes);
    free(graph);
}

Graph *graph_clone(const Graph *graph) {
    Graph *clone = graph_new();
    clone->is_child = true;
    clone->has_memory = graph->has_memory;
    arreach(node, graph->nodes) {
        Node *copy = add_node(clone, work_duplicate(&(*node)->work), (*node)->context);
        copy->original = (*node)->id;
        copy->disabled = (*node)->disabled;
        node_copy_hints(copy, *node);
    }
    arreach(node, graph->nodes) {
        arreach(other, (*node)->after) {
            add_edge(clone->nodes[(*other)->index], clone->nodes[(*node)->index]);
        }
    }
    return clone;
}

static bool holds(const Graph *graph, const Node *node) {
    return handle_check(node, HANDLE_NODE) &&
           (node->graph == graph || FAIL(false, NULL, "the node is of another graph"));
}

cudaError_t graph_add(Node **added, Graph *graph, Node *const *after, size_t count, Work work) {
    if (count && !after) return work_refuse(work, IS_NULL("the list of dependencies"));
    bool valid = work.kind != WORK_INVALID && handle_check(graph, HANDLE_GRAPH);
    for (size_t i = 0; valid && i < count; i++) valid = holds(graph, after[i]);
    if (!valid) return work_refuse(work, cudaErrorInvalidValue);
    cudaError_t refusal = graph_memory_admit(graph, &work);
    if (refusal) return work_refuse(work, refusal);
    Node *node = add_node(graph, work, context_current());
    for (size_t i = 0; i < count; i++)
        if (position_in(node->after, after[i]) < 0) add_edge(after[i], node);
    if (added) *added = node;
    return cudaSuccess;
}

Node *graph_find_clone(const Graph *clone, const Node *original) {
    if (!handle_check(original, HANDLE_NODE)) return NULL;
    if (original->index < arrlenu(clone->nodes) &&
        clone->nodes[original->index]->original == original->id)
        return clone->nodes[original->index];
    arreach(node, clone->nodes) {
        if ((*node)->original == original->id) return *node;
    }
    return NULL;
}

Node **graph_order(const Graph *graph) {
    Node **order = NULL;
    size_t *unmet = xcalloc(arrlenu(graph->nodes) + 1, sizeof *unmet);
    arreach(node, graph->nodes) {
        if (!(unmet[(*node)->index] = arrlenu((*node)->after))) arrput(order, *node);
    }
    for (size_t i = 0; i < arrlenu(order); i++) {
        const Node *node = order[i];
        arreach(next, node->before) {
            if (!--unmet[(*next)->index]) arrput(order, *next);
        }
    }
    free(unmet);
    return order;
}

enum cudaGraphNodeType node_type(const Node *node) {
    switch (node->work.kind) {
    case WORK_KERNEL: return cudaGraphNodeTypeKernel;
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

// ---- Whole graphs ----

static cudaError_t destroy(Graph *graph) {
    if (!handle_check(graph, HANDLE_GRAPH)) return cudaErrorInvalidValue;
    if (graph->is_child)
        return INVALID("destroy its parent.", "the graph belongs to a node of another");
    graph_free(graph);
    return cudaSuccess;
}

static cudaError_t clone_for_program(cudaGraph_t *clone, const Graph *graph) {
    if (!handle_check(graph, HANDLE_GRAPH)) return cudaErrorInvalidValue;
    TRY(graph_memory_forbid(graph, "be cloned"));
    TRY(PUT(clone, graph_clone(graph)));
    (*clone)->is_child = false;
    return cudaSuccess;
}

static cudaError_t print_dot(const Graph *graph, const char *path) {
    if (!handle_check(graph, HANDLE_GRAPH) || !path) return cudaErrorInvalidValue;
    FILE *file = fopen(path, "we");
    if (!file) return cudaErrorOperatingSystem;
    fputs("digraph dot {\n", file);
    arreach(entry, graph->nodes) {
        const Node *node = *entry;
        fprintf(file, "%zu [label=\"%zu %s\"];\n", node->index, node->index,
                node->work.kind == WORK_KERNEL ? node->work.kernel.function->name : "");
        arreach(other, node->after) fprintf(file, "%zu -> %zu;\n", (*other)->index, node->index);
    }
    fputs("}\n", file);
    return fclose(file) == 0 ? cudaSuccess : cudaErrorOperatingSystem;
}

API(cudaGraphCreate, (cudaGraph_t * graph, unsigned flags),
    flags ? cudaErrorInvalidValue : PUT(graph, graph_new()));
API(cudaGraphDestroy, (cudaGraph_t graph), destroy(graph));
API(cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t graph), clone_for_program(clone, graph));
API(cudaGraphNodeFindInClone, (cudaGraphNode_t * node, cudaGraphNode_t original, cudaGraph_t clone),
    handle_check(clone, HANDLE_GRAPH) && graph_find_clone(clone, original)
        ? PUT(node, graph_find_clone(clone, original))
        : cudaErrorInvalidValue);
API(cudaGraphDebugDotPrint, (cudaGraph_t graph, const char *path), print_dot(graph, path));

// ---- Changing the shape ----

static cudaError_t change_edges(Graph *graph, Node *const *from, Node *const *to, size_t count,
                                bool add) {
    if (count && (!from || !to)) return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++) {
        if (!holds(graph, from[i]) || !holds(graph, to[i])) return cudaErrorInvalidValue;
        if (from[i] == to[i]) return INVALID(NULL, "edge %zu leads from a node to itself", i);
        if (add == (position_in(to[i]->after, from[i]) >= 0))
            return INVALID(NULL, "edge %zu is %s in the graph", i, add ? "already" : "not");
        if (!add) TRY(graph_memory_forbid(graph, "lose an edge"));
        (add ? add_edge : remove_edge)(from[i], to[i]);
    }
    return cudaSuccess;
}

static cudaError_t destroy_node(Node *node) {
    if (!handle_check(node, HANDLE_NODE)) return cudaErrorInvalidValue;
    TRY(graph_memory_forbid(node->graph, "lose a node"));
    while (arrlen(node->after)) remove_edge(arrlast(node->after), node);
    while (arrlen(node->before)) remove_edge(node, arrlast(node->before));
    Graph *graph = node->graph;
    arrdel(graph->nodes, node->index);
    for (size_t i = node->index; i < arrlenu(graph->nodes); i++) graph->nodes[i]->index = i;
    free_node(node);
    return cudaSuccess;
}

#define EDGES cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to
REVISED_API(cudaGraphAddDependencies, (EDGES, IGNORED_EDGE_DATA, size_t count),
            change_edges(graph, from, to, count, true));
CUDA12_API(cudaGraphAddDependencies, (EDGES, size_t count),
           change_edges(graph, from, to, count, true));
REVISED_API(cudaGraphRemoveDependencies, (EDGES, IGNORED_EDGE_DATA, size_t count),
            change_edges(graph, from, to, count, false));
CUDA12_API(cudaGraphRemoveDependencies, (EDGES, size_t count),
           change_edges(graph, from, to, count, false));
API(cudaGraphDestroyNode, (cudaGraphNode_t node), destroy_node(node));

// ---- Asking about it ----

// With no room given, only counts. Room that is left over is cleared.
static cudaError_t list(Node **nodes, Node **room, cudaGraphEdgeData *edge_data, size_t *count) {
    if (!count) return cudaErrorInvalidValue;
    for (size_t i = 0; room && i < *count; i++) room[i] = i < arrlenu(nodes) ? nodes[i] : NULL;
    if (room && edge_data) memset(edge_data, 0, *count * sizeof *edge_data);
    if (!room || arrlenu(nodes) < *count) *count = arrlenu(nodes);
    return cudaSuccess;
}

static cudaError_t list_roots(const Graph *graph, Node **room, size_t *count) {
    if (!handle_check(graph, HANDLE_GRAPH)) return cudaErrorInvalidValue;
    Node **roots = NULL;
    arreach(node, graph->nodes) {
        if (!arrlen((*node)->after)) arrput(roots, *node);
    }
    cudaError_t result = list(roots, room, NULL, count);
    arrfree(roots);
    return result;
}

static cudaError_t list_edges(const Graph *graph, Node **from, Node **to,
                              cudaGraphEdgeData *edge_data, size_t *count) {
    if (!handle_check(graph, HANDLE_GRAPH) || !count || !from != !to) return cudaErrorInvalidValue;
    Node **starts = NULL, **ends = NULL;
    arreach(node, graph->nodes) {
        arreach(other, (*node)->after) {
            arrput(starts, *other);
            arrput(ends, *node);
        }
    }
    list(starts, from, edge_data, &(size_t){*count});
    list(ends, to, NULL, count);
    arrfree(starts);
    arrfree(ends);
    return cudaSuccess;
}

#define IF_NODE(node, ...) (handle_check(node, HANDLE_NODE) ? (__VA_ARGS__) : cudaErrorInvalidValue)

API(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
    handle_check(graph, HANDLE_GRAPH) ? list(graph->nodes, nodes, NULL, count)
                                      : cudaErrorInvalidValue);
API(cudaGraphGetRootNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
    list_roots(graph, nodes, count));
REVISED_API(cudaGraphGetEdges,
            (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
             cudaGraphEdgeData *edge_data, size_t *count),
            list_edges(graph, from, to, edge_data, count));
CUDA12_API(cudaGraphGetEdges,
           (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count),
           list_edges(graph, from, to, NULL, count));
REVISED_API(cudaGraphNodeGetDependencies,
            (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edge_data,
             size_t *count),
            IF_NODE(node, list(node->after, nodes, edge_data, count)));
CUDA12_API(cudaGraphNodeGetDependencies,
           (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
           IF_NODE(node, list(node->after, nodes, NULL, count)));
REVISED_API(cudaGraphNodeGetDependentNodes,
            (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edge_data,
             size_t *count),
            IF_NODE(node, list(node->before, nodes, edge_data, count)));
CUDA12_API(cudaGraphNodeGetDependentNodes,
           (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
           IF_NODE(node, list(node->before, nodes, NULL, count)));
API(cudaGraphNodeGetType, (cudaGraphNode_t node, enum cudaGraphNodeType *type),
    IF_NODE(node, PUT(type, node_type(node))));
