// The parameters and the attributes of kernel nodes.
#include "cuda/runtime/graph_kernel.h"

#include "base/vec.h"
#include "device/objects/launch.h"
#include "device/objects/module.h"

static LaunchRequest request_of(const struct cudaKernelNodeParams *is,
                                const KernelWork *attributes) {
    return (LaunchRequest){.stub = is->func,
                           .grid = is->gridDim,
                           .block = is->blockDim,
                           .shared_bytes = is->sharedMemBytes,
                           .arguments = is->kernelParams,
                           .cooperative = attributes->cooperative,
                           .cluster = attributes->asked_cluster,
                           .context = attributes->context};
}

static Work checked_work(LaunchRequest request) {
    Work work = launch_work(&request);
    bool misshapen = work.kind == WORK_INVALID && work.error == cudaErrorInvalidConfiguration;
    return misshapen ? work_invalid(cudaErrorInvalidValue) : work;
}

Work graph_kernel_work(const struct cudaKernelNodeParams *is, const Node *node, bool in_place) {
    if (!is) return work_invalid(IS_NULL("the description of the node"));
    if (is->extra) return work_invalid(unsupported("a kernel node's `extra` arguments"));
    KernelWork attributes =
        node && node->work.kind == WORK_KERNEL ? node->work.kernel : (KernelWork){0};
    if (!in_place) attributes.context = NULL;
    return checked_work(request_of(is, &attributes));
}

struct cudaKernelNodeParams graph_kernel_parameters(Node *node) {
    const KernelWork *work = &node->work.kernel;
    Function *function;
    if (!function_load(work->function, work->context, &function)) {
        const SoftKernel *kernel = function->on[work->context->device].kernel;
        arrsetlen(node->arguments, kernel->parameter_count);
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            node->arguments[i] = work->parameters + kernel->parameters[i].offset;
    }
    return (struct cudaKernelNodeParams){(void *)function->stub, work->grid,      work->block,
                                         work->shared_bytes,     node->arguments, NULL};
}

// ---- Attributes ----

static cudaError_t check_attribute(const Node *node, unsigned id, const void *value) {
    if (!node_check(node, WORK_KERNEL)) return cudaErrorInvalidValue;
    if (id >= ATTRIBUTE_IDS) return UNKNOWN_ENUM("a cudaLaunchAttributeID", id);
    return value ? cudaSuccess : IS_NULL("the value");
}

// Only two attributes change how a kernel runs here. They must suit its parameters, which stay
// where they are.
static cudaError_t set_shape(Node *node, bool cooperative, dim3 cluster) {
    KernelWork *kernel = &node->work.kernel;
    struct cudaKernelNodeParams parameters = graph_kernel_parameters(node);
    Work work = checked_work(request_of(&parameters, &(KernelWork){.context = kernel->context,
                                                                   .cooperative = cooperative,
                                                                   .asked_cluster = cluster}));
    if (work.kind == WORK_INVALID) return work.error;
    kernel->cooperative = cooperative;
    kernel->asked_cluster = cluster;
    kernel->cluster = work.kernel.cluster;
    work_free(&work);
    return cudaSuccess;
}

static cudaError_t set_attribute(Node *node, unsigned id, const cudaLaunchAttributeValue *value) {
    TRY(check_attribute(node, id, value));
    const KernelWork *kernel = &node->work.kernel;
    if (id == cudaLaunchAttributeCooperative)
        return set_shape(node, value->cooperative, kernel->asked_cluster);
    if (id == cudaLaunchAttributeClusterDimension)
        return set_shape(node, kernel->cooperative,
                         (dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z});
    node_hints(node)[id] = *value;
    return cudaSuccess;
}

static cudaError_t get_attribute(Node *node, unsigned id, cudaLaunchAttributeValue *value) {
    TRY(check_attribute(node, id, value));
    dim3 cluster = node->work.kernel.asked_cluster;
    *value = node_hints(node)[id];
    if (id == cudaLaunchAttributeCooperative) value->cooperative = node->work.kernel.cooperative;
    if (id == cudaLaunchAttributeClusterDimension)
        *value = (cudaLaunchAttributeValue){.clusterDim = {cluster.x, cluster.y, cluster.z}};
    return cudaSuccess;
}

static cudaError_t copy_attributes(Node *to, const Node *from) {
    if (!node_check(to, WORK_KERNEL) || !node_check(from, WORK_KERNEL))
        return cudaErrorInvalidValue;
    TRY(set_shape(to, from->work.kernel.cooperative, from->work.kernel.asked_cluster));
    node_copy_hints(to, from);
    return cudaSuccess;
}

API(cudaGraphKernelNodeSetAttribute,
    (cudaGraphNode_t node, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value),
    set_attribute(node, id, value));
API(cudaGraphKernelNodeGetAttribute,
    (cudaGraphNode_t node, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value),
    get_attribute(node, id, value));
API(cudaGraphKernelNodeCopyAttributes, (cudaGraphNode_t to, cudaGraphNode_t from),
    copy_attributes(to, from));
