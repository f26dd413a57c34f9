// The parameters and the attributes of kernel nodes.
#include "cuda/common/graph_kernel.h"

#include "base/vec.h"
#include "cuda/common/launch.h"
#include "cuda/common/registration.h"

static Status describe_kernel_node(const struct cudaKernelNodeParams *is, Context *context,
                                   bool cooperative, dim3 cluster, DeviceWork *work) {
    LaunchRequest request = {.grid = is->gridDim,
                             .block = is->blockDim,
                             .shared_bytes = is->sharedMemBytes,
                             .arguments = is->kernelParams,
                             .cooperative = cooperative,
                             .cluster = cluster};
    TRY(launch_read_extra(is->extra, &request));
    TRY(registered_function(is->func, context, &request.function));
    Status refusal = launch_describe(&request, work);
    bool misshapen = status_code(refusal) == cudaErrorInvalidConfiguration;
    return misshapen ? status_recoded(refusal, cudaErrorInvalidValue) : refusal;
}

Status graph_kernel_work(const struct cudaKernelNodeParams *is, const GraphNode *node,
                         Context *context, DeviceWork *work) {
    if (!is) return IS_NULL("the description of the node");
    KernelWork old = node && node->work.kind == WORK_KERNEL ? node->work.kernel : (KernelWork){0};
    return describe_kernel_node(is, context, old.cooperative, old.asked_cluster, work);
}

struct cudaKernelNodeParams graph_kernel_parameters(GraphNode *node) {
    const KernelWork *work = &node->work.kernel;
    Function *function = work->function;
    if (!function_load(function->kernel, function->context, &function)) {
        const SoftKernel *kernel = function->code;
        arrsetlen(node->arguments, kernel->parameter_count);
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            node->arguments[i] = work->parameters + kernel->parameters[i].offset;
    }
    return (struct cudaKernelNodeParams){(void *)function->kernel->stub ?: function,
                                         work->grid,
                                         work->block,
                                         work->shared_bytes,
                                         node->arguments,
                                         NULL};
}

// ---- Attributes ----

static Status check_node_attribute(const GraphNode *node, unsigned id, const void *value) {
    TRY(node_check(node, WORK_KERNEL));
    if (id >= ATTRIBUTE_IDS) return UNKNOWN_ENUM("a cudaLaunchAttributeID", id);
    return value ? STATUS_OK : IS_NULL("the value");
}

// Only two attributes change how a kernel runs here. They must suit its parameters, which stay
// where they are.
static Status reshape_kernel_node(GraphNode *node, bool cooperative, dim3 cluster) {
    KernelWork *kernel = &node->work.kernel;
    struct cudaKernelNodeParams parameters = graph_kernel_parameters(node);
    DeviceWork work;
    TRY(describe_kernel_node(&parameters, node->context, cooperative, cluster, &work));
    kernel->cooperative = cooperative;
    kernel->asked_cluster = cluster;
    kernel->cluster = work.kernel.cluster;
    work_free(&work);
    return STATUS_OK;
}

static Status set_node_attribute(GraphNode *node, unsigned id,
                                 const cudaLaunchAttributeValue *value) {
    TRY(check_node_attribute(node, id, value));
    const KernelWork *kernel = &node->work.kernel;
    if (id == cudaLaunchAttributeCooperative)
        return reshape_kernel_node(node, value->cooperative, kernel->asked_cluster);
    if (id == cudaLaunchAttributeClusterDimension)
        return reshape_kernel_node(
            node, kernel->cooperative,
            (dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z});
    node_hints(node)[id] = *value;
    return STATUS_OK;
}

static Status get_node_attribute(GraphNode *node, unsigned id, cudaLaunchAttributeValue *value) {
    TRY(check_node_attribute(node, id, value));
    dim3 cluster = node->work.kernel.asked_cluster;
    *value = node_hints(node)[id];
    if (id == cudaLaunchAttributeCooperative) value->cooperative = node->work.kernel.cooperative;
    if (id == cudaLaunchAttributeClusterDimension)
        *value = (cudaLaunchAttributeValue){.clusterDim = {cluster.x, cluster.y, cluster.z}};
    return STATUS_OK;
}

static Status copy_node_attributes(GraphNode *to, const GraphNode *from) {
    TRY(node_check(to, WORK_KERNEL) ?: node_check(from, WORK_KERNEL));
    TRY(reshape_kernel_node(to, from->work.kernel.cooperative, from->work.kernel.asked_cluster));
    node_copy_hints(to, from);
    return STATUS_OK;
}

BOTH_ON_OBJECT(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute,
               (cudaGraphNode_t node, cudaLaunchAttributeID id,
                const cudaLaunchAttributeValue *value),
               set_node_attribute(node, id, value));
BOTH_ON_OBJECT(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute,
               (cudaGraphNode_t node, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value),
               get_node_attribute(node, id, value));
BOTH_ON_OBJECT(cudaGraphKernelNodeCopyAttributes, cuGraphKernelNodeCopyAttributes,
               (cudaGraphNode_t to, cudaGraphNode_t from), copy_node_attributes(to, from));
