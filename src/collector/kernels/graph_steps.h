// A graph's work, one node at a time. CUPTI counts no kernel of a graph, so the collector makes
// them one by one under a checkpoint, before the graph itself runs.
#pragma once

#include "collector/kernels/kernel_launch.h"

typedef struct {
    CUgraphNode node;
    CUgraphNodeType type;
    KernelLaunch launch; // of a kernel; of any other node, only its stream and context
    bool is_first;       // no work of the graph comes before it
    // Neither it nor any node before it calls the host, waits for another rank or is of a kind that
    // only a graph can run.
    bool can_be_made;
} GraphStep;

// A vector, in an order in which they can run, with the nodes of child graphs in their place.
// `whole` is the graph's own launch, identified.
GraphStep *graph_steps_of(CUgraph graph, const KernelLaunch *whole);
// Where a copy or a fill writes; 0 for an array.
uint64_t graph_step_target(const GraphStep *step);
// False if the driver refuses.
bool graph_step_make(const GraphStep *step);
