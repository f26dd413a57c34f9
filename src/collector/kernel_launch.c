// Reads a kernel launch from the parameters of a driver call.
#include "collector/kernel_launch.h"

#include "record/spool.h"

#define CALL(name) CUPTI_DRIVER_TRACE_CBID_##name

#define SHAPE_OF(launch)                                                                          \
    (Sample) {                                                                                    \
        .grid_x = (launch)->gridDimX, .grid_y = (launch)->gridDimY, .grid_z = (launch)->gridDimZ, \
        .block_x = (launch)->blockDimX, .block_y = (launch)->blockDimY,                           \
        .block_z = (launch)->blockDimZ                                                            \
    }

static bool is_extended_launch(CUpti_CallbackId id) {
    return id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz);
}

// The parameters of the other calls all begin like these.
typedef cuLaunchCooperativeKernel_params PlainLaunch;

static const CUlaunchConfig *launch_config_of(const CUpti_CallbackData *call) {
    return ((const cuLaunchKernelEx_params *)call->functionParams)->config;
}

CUstream kernel_launch_stream(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const PlainLaunch *plain = call->functionParams;
    CUstream stream = is_extended_launch(id) ? launch_config_of(call)->hStream : plain->hStream;
    bool per_thread = id == CALL(cuLaunchKernel_ptsz) || id == CALL(cuLaunchKernelEx_ptsz) ||
                      id == CALL(cuLaunchCooperativeKernel_ptsz);
    return !stream && per_thread ? CU_STREAM_PER_THREAD : stream;
}

bool kernel_launch_describe(CUpti_CallbackId id, const CUpti_CallbackData *call, Sample *sample) {
    if (id == CALL(cuGraphLaunch) || id == CALL(cuGraphLaunch_ptsz)) return false;
    if (!call->symbolName || !call->context) return false;
    if (is_extended_launch(id) && !launch_config_of(call)) return false;
    const PlainLaunch *plain = call->functionParams;
    *sample = is_extended_launch(id) ? SHAPE_OF(launch_config_of(call)) : SHAPE_OF(plain);
    CUstream stream = kernel_launch_stream(id, call);
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (driver.cuStreamIsCapturing(stream, &capture) != CUDA_SUCCESS ||
        capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    cupti.cuptiGetDeviceId(call->context, &sample->device);
    cupti.cuptiGetStreamIdEx(call->context, stream, stream == CU_STREAM_PER_THREAD,
                             &sample->stream);
    cupti.cuptiGetContextId(call->context, &sample->context);
    sample->correlation = call->correlationId;
    sample->kernel = spool_text(call->symbolName);
    sample->source = SOURCE_MEASURED;
    return true;
}
