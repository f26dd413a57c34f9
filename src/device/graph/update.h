// Changes to an executable graph's own copy of its graph, within what CUDA allows of one.
#pragma once

#include "device/graph/graph.h"

// Gives each node the work of its counterpart in `source`. If any change is not allowed, it makes
// none. Either way it fills `info`.
Status graph_update(Graph *graph, const Graph *source, cudaGraphExecUpdateResultInfo *info);
// Gives one node other work of its kind.
Status graph_update_node(GraphNode *node, DeviceWork work);
