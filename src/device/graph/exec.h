// Executable graphs. A launch queues the nodes in its stream, one after another.
#pragma once

#include "device/graph/graph.h"
#include "device/schedule/queue.h"

typedef struct CUgraphExec_st {
    Graph *graph;
    uint32_t id;
    unsigned long long flags;
    Task *last_launch; // its end, or NULL
} GraphExec;

bool graph_has_cycle(const Graph *graph);
Status graph_exec_new(Graph *graph, unsigned long long flags, GraphExec **exec);
void graph_exec_free(GraphExec *exec);
// Its own copy of a node of its graph or of a child.
Status graph_exec_node(const GraphExec *exec, const GraphNode *original, GraphNode **node);
// For a stream that is not being captured.
Status graph_exec_launch(DeviceCaller *caller, GraphExec *exec, Queue *queue);
