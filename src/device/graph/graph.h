// Graphs: nodes of work, and the order between them.
#pragma once

#include "device/objects/work.h"

typedef struct CUgraphNode_st {
    struct CUgraph_st *graph;
    Work work;
    Context *context; // where it runs
    // A kernel's attributes that change nothing here: NULL, or ATTRIBUTE_IDS of them.
    cudaLaunchAttributeValue *hints;
    struct CUgraphNode_st **after, **before; // vectors: its dependencies, and its dependents
    uint64_t id, original;                   // `original` is the id of what it is a clone of
    size_t index;                            // in its graph's `nodes`
    bool disabled;
    void **arguments; // for cudaGraphKernelNodeGetParams
} Node;

typedef struct CUgraph_st {
    Node **nodes;
    uint64_t id;
    bool is_child;     // a node owns it
    bool has_memory;   // it, or a child, allocates or frees
    uint32_t instance; // the id of its latest executable graph
} Graph;

Graph *graph_new(void);
Graph *graph_clone(const Graph *graph);
void graph_free(Graph *graph);

// `added` may be NULL. The node is the current device's, unless its work names one.
cudaError_t graph_add(Node **added, Graph *graph, Node *const *after, size_t count, Work work);
// The node of a clone that stands for `original`, or NULL.
Node *graph_find_clone(const Graph *clone, const Node *original);
// A vector of the nodes, each after its dependencies. It lacks those in a cycle.
Node **graph_order(const Graph *graph);

enum cudaGraphNodeType node_type(const Node *node);
// Whether it is a node with that kind of work. If not, the failure is explained.
bool node_check(const Node *node, WorkKind kind);
// Replaces its work by other work of the same kind.
void node_set_work(Node *node, Work work);
// Its `hints`, which this makes if it has none.
cudaLaunchAttributeValue *node_hints(Node *node);
void node_copy_hints(Node *to, const Node *from);

// A parameter of the API. Every edge is a full dependency, which satisfies the weaker kinds.
#define IGNORED_EDGE_DATA const cudaGraphEdgeData *edge_data __attribute__((unused))
