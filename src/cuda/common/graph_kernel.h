// Kernel nodes. Their attributes are no part of their parameters, and outlast a change of those.
#pragma once

#include "cuda/common/api.h"
#include "device/graph/graph.h"

// The work of a new kernel node or, unless it is NULL, the new work of `node`, in that context.
Status graph_kernel_work(const struct cudaKernelNodeParams *is, const GraphNode *node,
                         Context *context, DeviceWork *work);
// Its arguments live as long as the node's work.
struct cudaKernelNodeParams graph_kernel_parameters(GraphNode *node);
