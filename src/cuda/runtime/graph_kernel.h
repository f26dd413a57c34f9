// Kernel nodes. Their attributes are no part of their parameters, and outlast a change of those.
#pragma once

#include "device/graph/graph.h"

// The work of a new kernel node or, unless it is NULL, the new work of `node`. With `in_place` that
// stays on the node's device, and else goes to the current one.
Work graph_kernel_work(const struct cudaKernelNodeParams *is, const Node *node, bool in_place);
// Its arguments live as long as the node's work.
struct cudaKernelNodeParams graph_kernel_parameters(Node *node);
