// The nodes that the driver describes in its own way: kernels and copies.
#include "cuda/common/graph_node.h"

#include "cuda/common/graph_kernel.h"
#include "cuda/driver/copy.h"

// ---- Kernels. The first struct is the runtime's; later ones add a library's kernel ----

static Status describe_driver_kernel(const CUDA_KERNEL_NODE_PARAMS *is, const GraphNode *node,
                                     Context *context, DeviceWork *work) {
    if (!is) return IS_NULL("the description of the node");
    struct cudaKernelNodeParams common = *(const struct cudaKernelNodeParams *)is;
    if (!is->func) {
        if (is->ctx) TRY(handle_check(context = is->ctx, HANDLE_CONTEXT));
        common.func = is->kern;
    }
    return graph_kernel_work(&common, node, context, work);
}

static CUDA_KERNEL_NODE_PARAMS driver_kernel_parameters(GraphNode *node) {
    struct cudaKernelNodeParams is = graph_kernel_parameters(node);
    Function *function = node->work.kernel.function;
    return (CUDA_KERNEL_NODE_PARAMS){function,      is.gridDim.x,      is.gridDim.y,
                                     is.gridDim.z,  is.blockDim.x,     is.blockDim.y,
                                     is.blockDim.z, is.sharedMemBytes, is.kernelParams,
                                     NULL,          function->kernel,  function->context};
}

DRIVER_OBJECT_API(cuGraphAddKernelNode, TO_ADD(const struct cudaKernelNodeParams *is),
                  ADD(graph_kernel_work(is, NULL, thread_context(), &work)));
DRIVER_OBJECT_API(cuGraphAddKernelNode_v2, TO_ADD(const CUDA_KERNEL_NODE_PARAMS *is),
                  ADD(describe_driver_kernel(is, NULL, thread_context(), &work)));
KERNEL_CHANGE_API(DRIVER_OBJECT_API, cuGraphKernelNodeSetParams, cuGraphExecKernelNodeSetParams,
                  const struct cudaKernelNodeParams, graph_kernel_work);
KERNEL_CHANGE_API(DRIVER_OBJECT_API, cuGraphKernelNodeSetParams_v2,
                  cuGraphExecKernelNodeSetParams_v2, const CUDA_KERNEL_NODE_PARAMS,
                  describe_driver_kernel);
DRIVER_OBJECT_API(cuGraphKernelNodeGetParams_v2, TO_CHANGE(CUDA_KERNEL_NODE_PARAMS *is),
                  READ_BACK(WORK_KERNEL, driver_kernel_parameters(node)));

// ---- Copies. A context follows the description ----

static CUmemorytype memory_type_of(const CopyEnd *end) {
    return end->array                      ? CU_MEMORYTYPE_ARRAY
           : transfer_is_host(end->memory) ? CU_MEMORYTYPE_HOST
                                           : CU_MEMORYTYPE_DEVICE;
}

#define READ_BACK_SIDE(end, ours)                                                     \
    .end##XInBytes = (ours).at.x, .end##Y = (ours).at.y, .end##Z = (ours).at.z,       \
    .end##MemoryType = memory_type_of(&(ours)),                                       \
    .end##Host = transfer_is_host((ours).memory) ? is.end##Ptr.ptr : NULL,            \
    .end##Device = transfer_is_host((ours).memory) ? 0 : address_of(is.end##Ptr.ptr), \
    .end##Array = (CUarray)is.end##Array, .end##Pitch = is.end##Ptr.pitch,            \
    .end##Height = is.end##Ptr.ysize

static CUDA_MEMCPY3D driver_copy_parameters(const CopyWork *copy) {
    struct cudaMemcpy3DParms is = graph_node_copy_parameters(copy);
    return (CUDA_MEMCPY3D){READ_BACK_SIDE(src, copy->from), READ_BACK_SIDE(dst, copy->to),
                           .WidthInBytes = copy->extent.width, .Height = copy->extent.height,
                           .Depth = copy->extent.depth};
}

DRIVER_OBJECT_API(cuGraphAddMemcpyNode, TO_ADD(const CUDA_MEMCPY3D *is),
                  ADD(driver_copy_volume(is, &work)));
DRIVER_OBJECT_API(cuGraphMemcpyNodeSetParams, TO_CHANGE(const CUDA_MEMCPY3D *is),
                  CHANGE(driver_copy_volume(is, &work)));
DRIVER_OBJECT_API(cuGraphExecMemcpyNodeSetParams, TO_CHANGE_IN_EXEC(const CUDA_MEMCPY3D *is),
                  CHANGE_IN_EXEC(driver_copy_volume(is, &work)));
DRIVER_OBJECT_API(cuGraphMemcpyNodeGetParams, TO_CHANGE(CUDA_MEMCPY3D *is),
                  READ_BACK(WORK_COPY, driver_copy_parameters(&node->work.copy)));

// ---- Any node. The other types are laid out as the runtime's ----

static Status describe_driver_node(CUgraphNodeParams *is, const GraphNode *node, Context *context,
                                   DeviceWork *work) {
    if (is && is->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return describe_driver_kernel((const void *)&is->kernel, node, context, work);
    if (is && is->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return driver_copy_volume(&is->memcpy.copyParams, work);
    return graph_node_describe((struct cudaGraphNodeParams *)is, node, context, work);
}

DRIVER_OBJECT_API(cuGraphAddNode, TO_ADD(CUgraphNodeParams *is),
                  ADD(describe_driver_node(is, NULL, thread_context(), &work)));
DRIVER_OBJECT_API(cuGraphAddNode_v2,
                  (NEW_NODE, IGNORED_EDGE_DATA, size_t count, CUgraphNodeParams *is),
                  ADD(describe_driver_node(is, NULL, thread_context(), &work)));
KERNEL_CHANGE_API(DRIVER_OBJECT_API, cuGraphNodeSetParams, cuGraphExecNodeSetParams,
                  CUgraphNodeParams, describe_driver_node);
