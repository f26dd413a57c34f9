// Reads a kernel launch from the parameters of a driver call, and makes it again.
#include "collector/kernels/kernel_launch.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/driver_launch.h"
#include "record/spool.h"

#define IS_CALL(id, name) \
    ((id) == CUPTI_DRIVER_TRACE_CBID_##name || (id) == CUPTI_DRIVER_TRACE_CBID_##name##_ptsz)

CUgraphExec kernel_launch_graph(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const cuGraphLaunch_params *graph = call->functionParams;
    return IS_CALL(id, cuGraphLaunch) ? graph->hGraph : NULL;
}

void kernel_launch_take_attribute(KernelLaunch *launch, const CUlaunchAttribute *attribute) {
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->is_cooperative = attribute->value.cooperative;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(launch->cluster, &attribute->value.clusterDim, sizeof launch->cluster);
}

static void read_extended_launch(const cuLaunchKernelEx_params *call, KernelLaunch *launch) {
    if (!call->config) return;
    KERNEL_LAUNCH_TAKE_SHAPE(launch, call->config);
    launch->stream = call->config->hStream;
    launch->function = call->f;
    launch->parameters = call->kernelParams;
    launch->extra = call->extra;
    for (unsigned i = 0; call->config->attrs && i < call->config->numAttrs; i++)
        kernel_launch_take_attribute(launch, &call->config->attrs[i]);
}

// The parameters of a cooperative launch are the same, but that they have no `extra`.
static void read_plain_launch(const cuLaunchKernel_params *call, KernelLaunch *launch) {
    KERNEL_LAUNCH_TAKE_SHAPE(launch, call);
    launch->stream = call->hStream;
    launch->function = call->f;
    launch->parameters = call->kernelParams;
    if (!launch->is_cooperative) launch->extra = call->extra;
}

bool kernel_launch_read(CUpti_CallbackId id, const CUpti_CallbackData *call, KernelLaunch *launch) {
    *launch = (KernelLaunch){.sample.correlation = call->correlationId,
                             .context = call->context,
                             .is_cooperative = IS_CALL(id, cuLaunchCooperativeKernel),
                             .is_in_graph = IS_CALL(id, cuGraphLaunch)};
    if (launch->is_in_graph)
        launch->stream = ((const cuGraphLaunch_params *)call->functionParams)->hStream;
    else if (IS_CALL(id, cuLaunchKernelEx))
        read_extended_launch(call->functionParams, launch);
    else
        read_plain_launch(call->functionParams, launch);
    if (!launch->is_in_graph) launch->symbol = call->symbolName;
    if (!launch->stream && text_ends_with(call->functionName, "_ptsz"))
        launch->stream = CU_STREAM_PER_THREAD;
    return launch->context &&
           (launch->is_in_graph || (launch->symbol && sample_blocks(&launch->sample)));
}

bool kernel_launch_identify(KernelLaunch *launch) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (driver.cuStreamIsCapturing(launch->stream, &capture) != CUDA_SUCCESS ||
        capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    Sample *sample = &launch->sample;
    cupti.cuptiGetDeviceId(launch->context, &sample->device);
    cupti.cuptiGetStreamIdEx(launch->context, launch->stream,
                             launch->stream == CU_STREAM_PER_THREAD, &sample->stream);
    cupti.cuptiGetContextId(launch->context, &sample->context);
    sample->kernel = spool_text(launch->symbol);
    sample->source = SOURCE_MEASURED;
    return true;
}

// Only a query tells the two kinds of handle apart.
CUfunction kernel_launch_function(const KernelLaunch *launch) {
    CUfunction function = NULL;
    CUmodule module;
    if (!driver_can_analyse()) return NULL;
    if (driver.cuFuncGetModule(&module, launch->function) == CUDA_SUCCESS) return launch->function;
    driver.cuKernelGetFunction(&function, (CUkernel)launch->function);
    return function;
}

Bytes kernel_launch_packed_arguments(const KernelLaunch *launch) {
    Bytes packed = {0};
    for (void **extra = launch->extra; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) packed.data = extra[1];
        if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1]) packed.size = *(size_t *)extra[1];
    }
    return packed.data ? packed : (Bytes){0};
}

bool kernel_launch_repeat(const KernelLaunch *launch) {
    DriverLaunch described;
    driver_launch_describe(&described, &launch->sample, launch->dynamic_shared_bytes,
                           launch->cluster, launch->is_cooperative);
    described.config.hStream = launch->stream;
    return !driver.cuLaunchKernelEx(&described.config, launch->function, launch->parameters,
                                    launch->extra);
}

bool kernel_launch_is_collective(const KernelLaunch *launch) {
    static const char *const marks[] = {"ncclKernel", "ncclDevKernel", "ncclSymk"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(launch->symbol, marks[i])) return true;
    return false;
}
