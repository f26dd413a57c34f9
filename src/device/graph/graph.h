// Graphs: nodes of work, and the order between them.
#pragma once

#include "device/graph/user_object.h"
#include "device/objects/work.h"

typedef struct CUgraphNode_st {
    struct CUgraph_st *graph;
    DeviceWork work;
    Context *context; // where it runs
    // A kernel's attributes that change nothing here: NULL, or ATTRIBUTE_IDS of them.
    cudaLaunchAttributeValue *hints;
    struct CUgraphNode_st **after, **before; // vectors: its dependencies, and its dependents
    uint64_t id, original;                   // `original` is the id of what it is a clone of
    size_t index;                            // in its graph's `nodes`
    bool disabled;
    void **arguments; // for cudaGraphKernelNodeGetParams
} GraphNode;

typedef struct CUgraph_st {
    GraphNode **nodes;
    ObjectShare *shares;
    uint64_t id;
    bool is_child;     // a node owns it
    bool has_memory;   // it, or a child, allocates or frees
    uint32_t instance; // the id of its latest executable graph
} Graph;

Graph *graph_new(void);
// The clone is marked as a child.
Graph *graph_clone(const Graph *graph);
void graph_free(Graph *graph);

// For work of any kind, a child graph too.
DeviceWork graph_work_duplicate(const DeviceWork *work);
void graph_work_free(DeviceWork *work);
// Frees the work, and returns `refusal`.
Status graph_work_refuse(DeviceWork work, Status refusal);

// The node runs in `context`, unless it is a kernel, which has its own.
Status graph_add_node(Graph *graph, GraphNode *const *after, size_t count, DeviceWork work,
                      Context *context, GraphNode **added);
Status graph_remove_node(GraphNode *node);
// Adds or removes the edge from each of `from` to its like in `to`.
Status graph_change_edges(Graph *graph, GraphNode *const *from, GraphNode *const *to, size_t count,
                          bool add);
// Fails if the graph allocates or frees, which forbids that it `be_so`, as in "be cloned".
Status graph_forbid_memory(const Graph *graph, const char *be_so);

// The node of a clone that stands for `original`, or NULL.
GraphNode *graph_find_clone(const Graph *clone, const GraphNode *original);

// A vector of the nodes, each after its dependencies. It lacks those in a cycle.
GraphNode **graph_order(const Graph *graph);

// Fails unless it is a node with that kind of work.
Status node_check(const GraphNode *node, WorkKind kind);
// Replaces its work by other work of the same kind.
void node_set_work(GraphNode *node, DeviceWork work);

// Its `hints`, which this makes if it has none.
cudaLaunchAttributeValue *node_hints(GraphNode *node);

void node_copy_hints(GraphNode *to, const GraphNode *from);
