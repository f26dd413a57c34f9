// The launch functions of the API.
#include "cuda/common/launch.h"

#include "cuda/common/registration.h"
#include "device/calls/streams.h"
#include "device/graph/capture.h"
#include "device/objects/clusters.h"

Status launch_in_queue(Queue *queue, const void *stub, LaunchRequest request) {
    // The driver runs a library's kernel in the stream's context, whichever is current.
    if (queue->context != thread_context() && !(this_thread.call.flags & CALL_OF_DRIVER))
        return FAIL(cudaErrorInvalidResourceHandle,
                    "call cudaSetDevice for the stream's device before the launch.",
                    "the stream is device %d's, and the current device is %d",
                    queue->context->device, thread_context()->device);
    thread_sample_site(stub);
    TRY(registered_function(stub, queue->context, &request.function));
    DeviceWork work;
    Status refusal = launch_describe(&request, &work);
    if (refusal) capture_note_failure(thread_caller(), queue);
    if (status_code(refusal) == cudaErrorInvalidConfiguration && !registered_with_cuda12())
        return status_recoded(refusal, cudaErrorInvalidValue);
    TRY(refusal);
    // A package's own kernel has no line of the user's, so a defect in it is put at this call.
    if (thread_caller()->is_frameworks) {
        thread_caller()->wants_site = true;
        work.kernel.script_call = thread_caller()->correlation;
    }
    return stream_submit_launch(thread_caller(), queue, work);
}

Status launch_read_extra(void **extra, LaunchRequest *request) {
    const size_t *bytes = NULL;
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            request->packed_arguments = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            bytes = extra[1];
        else
            return INVALID("end the list with CU_LAUNCH_PARAM_END.",
                           "`extra` has an unknown option");
    if (bytes && !*bytes) request->packed_arguments = NULL;
    if (!request->packed_arguments) return STATUS_OK;
    if (request->arguments)
        return INVALID("pass one of the two.", "both kernelParams and `extra` give arguments");
    if (!bytes)
        return INVALID("add CU_LAUNCH_PARAM_BUFFER_SIZE.",
                       "`extra` gives arguments, but not their size");
    request->packed_bytes = *bytes;
    return STATUS_OK;
}

#define LAUNCH_PARAMETERS \
    (const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream)
#define LAUNCH(is_cooperative)                                                              \
    IN_STREAM(stream, launch_in_queue(queue, stub,                                          \
                                      (LaunchRequest){NULL, grid, block, shared, arguments, \
                                                      .cooperative = is_cooperative}))

STREAM_API(cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH(false));
STREAM_API(cudaLaunchCooperativeKernel, LAUNCH_PARAMETERS, LAUNCH(true));
ENTRY_POINT(__cudaLaunchKernel, cudaLaunchKernel, CALL_NEEDS_CONTEXT | CALL_RESULT_IS_DROPPED,
            LAUNCH_PARAMETERS, LAUNCH(false));
ENTRY_POINT(__cudaLaunchKernel_ptsz, cudaLaunchKernel, PER_THREAD | CALL_RESULT_IS_DROPPED,
            LAUNCH_PARAMETERS, LAUNCH(false));

// Attributes that only tune scheduling or caches change nothing here.
static Status read_configuration(const cudaLaunchConfig_t *config, LaunchRequest *request,
                                 cudaEvent_t *event) {
    if (!config || (config->numAttrs && !config->attrs))
        return IS_NULL("the configuration, or its list of attributes,");
    *request = (LaunchRequest){.grid = config->gridDim,
                               .block = config->blockDim,
                               .shared_bytes = config->dynamicSmemBytes};
    *event = NULL;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttributeValue *value = &config->attrs[i].val;
        switch (config->attrs[i].id) {
        case cudaLaunchAttributeCooperative: request->cooperative = value->cooperative; break;
        case cudaLaunchAttributeProgrammaticEvent: *event = value->programmaticEvent.event; break;
        case cudaLaunchAttributeLaunchCompletionEvent:
            *event = value->launchCompletionEvent.event;
            break;
        case cudaLaunchAttributeClusterDimension:
            request->cluster =
                (dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
            break;
        default:
            if ((unsigned)config->attrs[i].id >= ATTRIBUTE_IDS)
                return UNKNOWN_ENUM("an attribute of a launch", config->attrs[i].id);
        }
    }
    return STATUS_OK;
}

Status launch_with_attributes(const cudaLaunchConfig_t *config, const void *stub, void **arguments,
                              void **extra) {
    LaunchRequest request;
    cudaEvent_t event;
    TRY(read_configuration(config, &request, &event));
    request.arguments = arguments;
    TRY(launch_read_extra(extra, &request));
    Queue *queue;
    TRY(thread_queue(config->stream, &queue) ?: launch_in_queue(queue, stub, request));
    for (unsigned i = 0; queue->capture && i < config->numAttrs; i++)
        node_hints(queue->tips[0])[config->attrs[i].id] = config->attrs[i].val;
    if (!event) return STATUS_OK;
    return handle_check(event, HANDLE_EVENT)
               ?: stream_record_event(thread_caller(), queue, event, false);
}

STREAM_API(cudaLaunchKernelExC,
           (const cudaLaunchConfig_t *config, const void *stub, void **arguments),
           launch_with_attributes(config, stub, arguments, NULL));

Status launch_ask_about_clusters(Status (*answer)(const LaunchRequest *, int *), int *place,
                                 const void *stub, const cudaLaunchConfig_t *config) {
    LaunchRequest request;
    cudaEvent_t event;
    TRY(NEEDS_PLACE(place) ?: read_configuration(config, &request, &event));
    return registered_function(stub, thread_context(), &request.function)
               ?: answer(&request, place);
}

API(cudaOccupancyMaxActiveClusters,
    (int *count, const void *stub, const cudaLaunchConfig_t *config),
    launch_ask_about_clusters(clusters_count_resident, count, stub, config));
API(cudaOccupancyMaxPotentialClusterSize,
    (int *blocks, const void *stub, const cudaLaunchConfig_t *config),
    launch_ask_about_clusters(clusters_find_largest, blocks, stub, config));

// ---- <<<>>> pushes its configuration, and the kernel's stub pops it. An argument of the launch
// may itself launch a kernel, so they nest ----

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} LaunchConfiguration;

enum { DEEPEST_CONFIGURATION = 32 };

static _Thread_local LaunchConfiguration configurations[DEEPEST_CONFIGURATION];
static _Thread_local unsigned depth;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            cudaStream_t stream) {
    // An argument that throws leaves its configuration behind, so the oldest are overwritten.
    configurations[depth++ % DEEPEST_CONFIGURATION] =
        (LaunchConfiguration){grid, block, shared_bytes, stream};
    return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream) {
    if (!depth) return this_thread.last_error = cudaErrorMissingConfiguration;
    const LaunchConfiguration *top = &configurations[--depth % DEEPEST_CONFIGURATION];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}
