// The launch functions of the API: each checks the launch as the card would, and queues it.
#include "device/objects/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cuda/entry/process.h"
#include "cuda/runtime/properties.h"
#include "device/graph/graph.h"
#include "device/objects/function.h"
#include "device/schedule/event.h"

static const char SMALLER_BLOCKS[] =
    "use smaller blocks and more of them, as in <<<blocks, 256>>>: the grid comes first.";

static uint64_t volume(dim3 size) { return (uint64_t)size.x * size.y * size.z; }

// The three limits are consecutive attributes.
static bool within(dim3 size, enum cudaDeviceAttr limit_x, const char *whole, const char *parts) {
    const unsigned sizes[] = {size.x, size.y, size.z};
    for (int i = 0; i < 3; i++) {
        unsigned limit = (unsigned)property(limit_x + i);
        if (!sizes[i])
            return FAIL(
                false,
                "round a division up, as in (n + block - 1) / block, and launch nothing for n = 0.",
                "the %s has 0 %s in %c", whole, parts, "xyz"[i]);
        if (sizes[i] > limit)
            return FAIL(
                false,
                limit_x == cudaDevAttrMaxGridDimX
                    ? "put the long dimension in x, or have each block loop over several parts."
                    : SMALLER_BLOCKS,
                "the %s has %s %s in %c; the limit is %s", whole, units_count(sizes[i]).text, parts,
                "xyz"[i], units_count(limit).text);
    }
    return true;
}

static bool has_few_threads(dim3 block) {
    // A product that overflows is left to the limit of its dimension.
    if (volume(block) <= ARCHITECTURE_THREADS_PER_BLOCK || (block.x | block.y | block.z) >> 20)
        return true;
    char shape[48] = "";
    if (volume(block) != block.x)
        snprintf(shape, sizeof shape, " (%u x %u x %u)", block.x, block.y, block.z);
    return FAIL(false, SMALLER_BLOCKS, "the block has %s threads%s; the limit is %s",
                units_count(volume(block)).text, shape,
                units_count(ARCHITECTURE_THREADS_PER_BLOCK).text);
}

static cudaError_t check_shared(const Function *function, int device, size_t dynamic) {
    size_t fixed = (size_t)function->needs.static_shared,
           allowed = (size_t)function->on[device].max_dynamic_shared;
    if (dynamic <= allowed) return cudaSuccess;
    size_t most = (size_t)property(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    bool possible = dynamic <= most - fixed,
         opted = fixed + allowed != ARCHITECTURE_SHARED_PER_BLOCK;
    return INVALID(possible ? "before the launch, call cudaFuncSetAttribute(kernel, "
                              "cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), or use less."
                            : "use less shared memory in a block, as with smaller tiles.",
                   "the block has %s bytes of dynamic and %s of static shared memory; the limit "
                   "for both is %s %s",
                   units_count(dynamic).text, units_count(fixed).text,
                   units_count(possible ? fixed + allowed : most).text,
                   !possible ? "on this device"
                   : opted   ? "as set for this kernel"
                             : "(48 KiB) unless the kernel opts in to more");
}

static cudaError_t check_shape(const LaunchRequest *request, const Function *function, int device) {
    const SoftKernel *kernel = function->on[device].kernel;
    dim3 block = request->block;
    if (!within(request->grid, cudaDevAttrMaxGridDimX, "grid", "blocks") ||
        !has_few_threads(block) || !within(block, cudaDevAttrMaxBlockDimX, "block", "threads"))
        return runtime.cuda12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    Quantity threads = units_count(volume(block));
    if (kernel->max_threads && volume(block) > kernel->max_threads)
        return INVALID("use a smaller block, or raise __launch_bounds__.",
                       "the block has %s threads; the kernel's __launch_bounds__ allow %s",
                       threads.text, units_count(kernel->max_threads).text);
    const uint32_t *required = kernel->required_block;
    if (required[0] && memcmp(required, &block, sizeof block) != 0)
        return INVALID(NULL, "the block is %u x %u x %u; the kernel was compiled for %u x %u x %u",
                       block.x, block.y, block.z, required[0], required[1], required[2]);
    TRY(check_shared(function, device, request->shared_bytes));
    if (volume(block) > (uint64_t)function_max_threads(function))
        return FAIL(cudaErrorLaunchOutOfResources,
                    "use a smaller block, or cap the registers with __launch_bounds__.",
                    "the block has %s threads; at %d registers each, an SM has room for %d",
                    threads.text, function->needs.registers, function_max_threads(function));
    if (!request->cooperative) return cudaSuccess;
    int each = function_occupancy(function, (int)volume(block), request->shared_bytes).blocks;
    uint64_t room = (uint64_t)each * runtime.model->sm_count;
    if (volume(request->grid) <= room) return cudaSuccess;
    return FAIL(
        cudaErrorCooperativeLaunchTooLarge,
        "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop in the kernel.",
        "the cooperative grid has %s blocks; %s can be resident, %d on each of %d SMs",
        units_count(volume(request->grid)).text, units_count(room).text, each,
        runtime.model->sm_count);
}

// The launch's own shape, or else the one that the kernel requires.
static cudaError_t choose_cluster(const LaunchRequest *request, const Function *function,
                                  int device, dim3 *cluster) {
    enum { PORTABLE_CLUSTER = 8 };
    dim3 required = function->on[device].cluster, grid = request->grid;
    dim3 shape = volume(request->cluster) ? request->cluster : required;
    *cluster = volume(shape) ? shape : (dim3){0};
    if (!volume(shape) && (shape.x | shape.y | shape.z))
        return FAIL(cudaErrorInvalidClusterSize, "set its width, height and depth.",
                    "the kernel's required cluster is %u x %u x %u", shape.x, shape.y, shape.z);
    if (!volume(shape)) return cudaSuccess;
    unsigned limit = !property(cudaDevAttrClusterLaunch)   ? 1
                     : function->on[device].large_clusters ? SOFT_MAX_CLUSTER
                                                           : PORTABLE_CLUSTER;
    if (volume(shape) > limit)
        return FAIL(
            cudaErrorInvalidClusterSize,
            limit == PORTABLE_CLUSTER
                ? "use a smaller cluster, or set cudaFuncAttributeNonPortableClusterSizeAllowed."
                : NULL,
            "the cluster has %s blocks; the limit is %u", units_count(volume(shape)).text, limit);
    if (grid.x % shape.x || grid.y % shape.y || grid.z % shape.z)
        return FAIL(cudaErrorInvalidClusterSize, "round the grid up to whole clusters.",
                    "the grid, %u x %u x %u, is not a multiple of the cluster, %u x %u x %u",
                    grid.x, grid.y, grid.z, shape.x, shape.y, shape.z);
    if (!volume(required) || memcmp(&required, &shape, sizeof shape) == 0) return cudaSuccess;
    return FAIL(cudaErrorInvalidClusterSize, NULL,
                "the cluster is %u x %u x %u; the kernel requires %u x %u x %u", shape.x, shape.y,
                shape.z, required.x, required.y, required.z);
}

Work launch_work(const LaunchRequest *request) {
    Function *function;
    Context *context = request->context ? request->context : context_current();
    cudaError_t error = function_load(request->stub, context, &function);
    dim3 cluster;
    if (error || (error = check_shape(request, function, context->device)) ||
        (error = choose_cluster(request, function, context->device, &cluster)))
        return work_invalid(error);
    const SoftKernel *kernel = function->on[context->device].kernel;
    if (kernel->parameter_count && !request->arguments)
        return work_invalid(IS_NULL("the list of the kernel's arguments"));

    char *parameters = xcalloc(kernel->parameter_bytes + 1, 1);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, request->arguments[i],
               kernel->parameters[i].bytes);
    return (Work){.kind = WORK_KERNEL,
                  .kernel = {.function = function,
                             .context = context,
                             .grid = request->grid,
                             .block = request->block,
                             .cluster = cluster,
                             .asked_cluster = request->cluster,
                             .shared_bytes = (uint32_t)request->shared_bytes,
                             .cooperative = request->cooperative,
                             .parameter_bytes = kernel->parameter_bytes,
                             .parameters = parameters}};
}

static cudaError_t launch(LaunchRequest request, cudaStream_t stream) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    Queue *queue = queue_of(stream);
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (queue->context != context_current())
        return FAIL(cudaErrorInvalidResourceHandle,
                    "call cudaSetDevice for the stream's device before the launch.",
                    "the stream is device %d's, and the current device is %d",
                    queue->context->device, this_thread.device);
    call_sample_site(request.stub);
    return stream_submit(stream, launch_work(&request),
                         blocking && *blocking == '1' ? SUBMIT_ASYNC_BUT_WAIT : SUBMIT_ASYNC);
}

#define LAUNCH_PARAMETERS \
    (const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream)
#define LAUNCH(cooperative) \
    launch((LaunchRequest){stub, grid, block, shared, arguments, cooperative, {0}, NULL}, stream)

STREAM_API(cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH(false));
STREAM_API(cudaLaunchCooperativeKernel, LAUNCH_PARAMETERS, LAUNCH(true));
ENTRY_POINT(__cudaLaunchKernel, cudaLaunchKernel, CALL_NEEDS_CONTEXT | CALL_RESULT_IS_DROPPED,
            LAUNCH_PARAMETERS, LAUNCH(false));
ENTRY_POINT(__cudaLaunchKernel_ptsz, cudaLaunchKernel, PER_THREAD | CALL_RESULT_IS_DROPPED,
            LAUNCH_PARAMETERS, LAUNCH(false));

// Attributes that only tune scheduling or caches change nothing here.
static cudaError_t launch_with_attributes(const cudaLaunchConfig_t *config, const void *stub,
                                          void **arguments) {
    if (!config || (config->numAttrs && !config->attrs))
        return IS_NULL("the configuration, or its list of attributes,");
    LaunchRequest request = {
        stub, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments, false, {0},
        NULL};
    cudaEvent_t event = NULL;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttributeValue *value = &config->attrs[i].val;
        switch (config->attrs[i].id) {
        case cudaLaunchAttributeCooperative: request.cooperative = value->cooperative; break;
        case cudaLaunchAttributeProgrammaticEvent: event = value->programmaticEvent.event; break;
        case cudaLaunchAttributeLaunchCompletionEvent:
            event = value->launchCompletionEvent.event;
            break;
        case cudaLaunchAttributeClusterDimension:
            request.cluster = (dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
            break;
        default: break;
        }
    }
    TRY(launch(request, config->stream));
    const Queue *queue = queue_of(config->stream);
    for (unsigned i = 0; queue && queue->capture && i < config->numAttrs; i++)
        if ((unsigned)config->attrs[i].id < ATTRIBUTE_IDS)
            node_hints(queue->tips[0])[config->attrs[i].id] = config->attrs[i].val;
    return event ? event_record(event, config->stream, 0) : cudaSuccess;
}

STREAM_API(cudaLaunchKernelExC,
           (const cudaLaunchConfig_t *config, const void *stub, void **arguments),
           launch_with_attributes(config, stub, arguments));

// ---- <<<>>> pushes its configuration, and the kernel's stub pops it. An argument of the launch
// may itself launch a kernel, so they nest ----

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} Configuration;

enum { DEEPEST_CONFIGURATION = 32 };
static _Thread_local Configuration configurations[DEEPEST_CONFIGURATION];
static _Thread_local unsigned depth;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            cudaStream_t stream) {
    // An argument that throws leaves its configuration behind, so the oldest are overwritten.
    configurations[depth++ % DEEPEST_CONFIGURATION] =
        (Configuration){grid, block, shared_bytes, stream};
    return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream) {
    if (!depth) return this_thread.last_error = cudaErrorMissingConfiguration;
    const Configuration *top = &configurations[--depth % DEEPEST_CONFIGURATION];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}
