// Graphs: building them, and changing their shape.
#include "device/graph/graph.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"

Graph *graph_new(void) {
    static uint64_t last_id;
    Graph *graph = handle_new(HANDLE_GRAPH, sizeof *graph);
    graph->id = ++last_id;
    return graph;
}

DeviceWork graph_work_duplicate(const DeviceWork *work) {
    if (work->kind != WORK_GRAPH) return work_duplicate(work);
    return (DeviceWork){.kind = WORK_GRAPH, .graph = graph_clone(work->graph)};
}

void graph_work_free(DeviceWork *work) {
    if (work->kind == WORK_GRAPH) graph_free(work->graph);
    work_free(work);
}

Status graph_work_refuse(DeviceWork work, Status refusal) {
    graph_work_free(&work);
    return refusal;
}

void node_set_work(GraphNode *node, DeviceWork work) {
    // Programs go on using the arguments that cudaGraphKernelNodeGetParams pointed to.
    KernelWork *old = &node->work.kernel;
    if (work.kind == WORK_KERNEL && node->work.kind == WORK_KERNEL &&
        old->parameter_bytes == work.kernel.parameter_bytes) {
        char *kept = memcpy(old->parameters, work.kernel.parameters, old->parameter_bytes);
        old->parameters = work.kernel.parameters;
        work.kernel.parameters = kept;
    }
    graph_work_free(&node->work);
    node->work = work;
    if (!work.site && work.kind != WORK_NOTHING) node->work.site = site_of_call();
    if (work.kind == WORK_KERNEL) node->context = work.kernel.function->context;
}

Status node_check(const GraphNode *node, WorkKind kind) {
    TRY(handle_check(node, HANDLE_NODE));
    if (node->work.kind == kind) return STATUS_OK;
    if (node->work.kind == WORK_BLAS && kind == WORK_KERNEL)
        return status_unsupported("the parameters and attributes of a node that cuBLAS made");
    return INVALID("ask cudaGraphNodeGetType first.",
                   "the node is of another type than this call is for");
}

cudaLaunchAttributeValue *node_hints(GraphNode *node) {
    if (!node->hints) node->hints = xcalloc(ATTRIBUTE_IDS, sizeof *node->hints);
    return node->hints;
}

void node_copy_hints(GraphNode *to, const GraphNode *from) {
    size_t bytes = ATTRIBUTE_IDS * sizeof *to->hints;
    if (from->hints)
        memmove(node_hints(to), from->hints, bytes);
    else if (to->hints)
        memset(to->hints, 0, bytes);
}

static GraphNode *append_node(Graph *graph, DeviceWork work, Context *context) {
    static uint64_t last_id;
    GraphNode *node = handle_new(HANDLE_NODE, sizeof *node);
    *node = (GraphNode){
        .graph = graph, .context = context, .id = ++last_id, .index = arrlenu(graph->nodes)};
    node_set_work(node, work);
    arrput(graph->nodes, node);
    return node;
}

static ptrdiff_t node_position_in(GraphNode **nodes, const GraphNode *node) {
    for (ptrdiff_t i = 0; i < arrlen(nodes); i++)
        if (nodes[i] == node) return i;
    return -1;
}

static void add_edge(GraphNode *from, GraphNode *to) {
    arrput(to->after, from);
    arrput(from->before, to);
}

static void remove_edge(GraphNode *from, GraphNode *to) {
    ptrdiff_t dependency = node_position_in(to->after, from),
              dependent = node_position_in(from->before, to);
    arrdel(to->after, dependency);
    arrdel(from->before, dependent);
}

static void free_node(GraphNode *node) {
    handle_forget(node);
    graph_work_free(&node->work);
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
    shares_replace(&graph->shares, NULL);
    free(graph);
}

Graph *graph_clone(const Graph *graph) {
    Graph *clone = graph_new();
    clone->is_child = true;
    clone->has_memory = graph->has_memory;
    shares_replace(&clone->shares, graph->shares);
    arreach(node, graph->nodes) {
        GraphNode *copy =
            append_node(clone, graph_work_duplicate(&(*node)->work), (*node)->context);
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

static Status admit_memory_work(Graph *graph, const DeviceWork *work) {
    if (work->kind == WORK_GRAPH) graph->has_memory |= work->graph->has_memory;
    if (!work_is_on_graph_memory(work)) return STATUS_OK;
    GraphMemory *memory = work->memory;
    if (work->kind == WORK_GRAPH_ALLOCATE) {
        memory->owner = graph->id;
    } else {
        if (memory->freed_in == graph->id)
            return INVALID("free it once.", "the graph already frees that allocation");
        if (memory->freed_in && (memory->freed_in == memory->owner || graph->id == memory->owner))
            return INVALID(NULL,
                           "an allocation cannot be freed both by its own graph and by another");
        memory->freed_in = graph->id;
    }
    graph->has_memory = true;
    return STATUS_OK;
}

Status graph_forbid_memory(const Graph *graph, const char *be_so) {
    if (!graph->has_memory) return STATUS_OK;
    return FAIL(cudaErrorNotSupported, NULL, "a graph that allocates or frees memory cannot %s",
                be_so);
}

static Status check_node_is_in(const Graph *graph, const GraphNode *node) {
    TRY(handle_check(node, HANDLE_NODE));
    return node->graph == graph ? STATUS_OK : INVALID(NULL, "the node is of another graph");
}

static Status check_dependencies(const Graph *graph, GraphNode *const *after, size_t count) {
    if (count && !after) return IS_NULL("the list of dependencies");
    TRY(handle_check(graph, HANDLE_GRAPH));
    for (size_t i = 0; i < count; i++) TRY(check_node_is_in(graph, after[i]));
    return STATUS_OK;
}

static Status check_distinct(GraphNode *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (nodes[i] == nodes[j]) return INVALID(NULL, "a dependency is listed twice");
    return STATUS_OK;
}

Status graph_add_node(Graph *graph, GraphNode *const *after, size_t count, DeviceWork work,
                      Context *context, GraphNode **added) {
    Status refusal = check_dependencies(graph, after, count) ?: check_distinct(after, count) ?: admit_memory_work(graph, &work);
    if (refusal) return graph_work_refuse(work, refusal);
    GraphNode *node = append_node(graph, work, context);
    for (size_t i = 0; i < count; i++) add_edge(after[i], node);
    *added = node;
    return STATUS_OK;
}

Status graph_remove_node(GraphNode *node) {
    TRY(handle_check(node, HANDLE_NODE));
    TRY(graph_forbid_memory(node->graph, "lose a node"));
    while (arrlen(node->after)) remove_edge(arrlast(node->after), node);
    while (arrlen(node->before)) remove_edge(node, arrlast(node->before));
    Graph *graph = node->graph;
    arrdel(graph->nodes, node->index);
    for (size_t i = node->index; i < arrlenu(graph->nodes); i++) graph->nodes[i]->index = i;
    free_node(node);
    return STATUS_OK;
}

Status graph_change_edges(Graph *graph, GraphNode *const *from, GraphNode *const *to, size_t count,
                          bool add) {
    if (count && (!from || !to)) return FAILED(cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++) {
        TRY(check_node_is_in(graph, from[i]));
        TRY(check_node_is_in(graph, to[i]));
        if (from[i] == to[i]) return INVALID(NULL, "edge %zu leads from a node to itself", i);
        if (add == (node_position_in(to[i]->after, from[i]) >= 0))
            return INVALID(NULL, "edge %zu is %s in the graph", i, add ? "already" : "not");
        if (!add) TRY(graph_forbid_memory(graph, "lose an edge"));
        (add ? add_edge : remove_edge)(from[i], to[i]);
    }
    return STATUS_OK;
}

GraphNode *graph_find_clone(const Graph *clone, const GraphNode *original) {

    if (original->index < arrlenu(clone->nodes) &&
        clone->nodes[original->index]->original == original->id)
        return clone->nodes[original->index];
    arreach(node, clone->nodes) {
        if ((*node)->original == original->id) return *node;
    }
    return NULL;
}

GraphNode **graph_order(const Graph *graph) {
    GraphNode **order = NULL;
    size_t *unmet = xcalloc(arrlenu(graph->nodes) + 1, sizeof *unmet);
    arreach(node, graph->nodes) {
        if (!(unmet[(*node)->index] = arrlenu((*node)->after))) arrput(order, *node);
    }
    for (size_t i = 0; i < arrlenu(order); i++) {
        const GraphNode *node = order[i];
        arreach(next, node->before) {
            if (!--unmet[(*next)->index]) arrput(order, *next);
        }
    }
    free(unmet);
    return order;
}
