// Executable graphs.
#pragma once

#include "device/graph/graph.h"

// The executable graph's own copy of a node of its graph or of a child; or NULL, with the failure
// explained.
Node *graph_exec_node(cudaGraphExec_t exec, const Node *original);
