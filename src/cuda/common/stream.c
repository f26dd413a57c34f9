// The stream functions of the API.
#include <string.h>

#include "base/memory.h"
#include "cuda/common/api.h"
#include "device/calls/streams.h"
#include "device/graph/capture.h"

static Status create_stream(cudaStream_t *stream, unsigned flags, int priority) {
    caller_spend(thread_caller(), host_costs()->stream_creation_ns);
    return NEEDS_PLACE(stream) ?: stream_create(thread_context(), flags, priority, stream);
}

static Status destroy_stream(cudaStream_t stream) {
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
        return FAIL(cudaErrorInvalidResourceHandle, NULL, "a default stream cannot be destroyed");
    TRY(handle_check(stream, HANDLE_STREAM));
    stream_destroy(stream);
    return STATUS_OK;
}

static Status get_priority_range(int *least, int *greatest) {
    if (least) *least = LEAST_PRIORITY;
    if (greatest) *greatest = GREATEST_PRIORITY;
    return STATUS_OK;
}

API(cudaStreamCreate, (cudaStream_t * stream), create_stream(stream, 0, 0));
BOTH(cudaStreamCreateWithFlags, cuStreamCreate, (cudaStream_t * stream, unsigned flags),
     create_stream(stream, flags, 0));
BOTH(cudaStreamCreateWithPriority, cuStreamCreateWithPriority,
     (cudaStream_t * stream, unsigned flags, int priority), create_stream(stream, flags, priority));
BOTH_ON_OBJECT(cudaStreamDestroy, cuStreamDestroy_v2, (cudaStream_t stream),
               destroy_stream(stream));
BOTH(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest),
     get_priority_range(least, greatest));

BOTH_IN_STREAM(cudaStreamSynchronize, cuStreamSynchronize, (cudaStream_t stream),
               IN_STREAM(stream, stream_synchronize(thread_caller(), queue, true)));
BOTH_IN_STREAM(cudaStreamQuery, cuStreamQuery, (cudaStream_t stream),
               IN_STREAM(stream, stream_synchronize(thread_caller(), queue, false)));

// ---- Host functions ----

static Status add_host_work(cudaStream_t stream, HostWork host) {
    if (!host.function && !host.callback) return IS_NULL("the function");
    Queue *queue;
    TRY(thread_queue(stream, &queue));
    if (host.callback) TRY(capture_refuse_use(thread_caller(), queue));
    host.invoke = thread_run_programs_function;
    return stream_submit(thread_caller(), queue, (DeviceWork){.kind = WORK_HOST, .host = host},
                         SUBMIT_ASYNC);
}

BOTH_IN_STREAM(cudaLaunchHostFunc, cuLaunchHostFunc,
               (cudaStream_t stream, cudaHostFn_t function, void *data),
               add_host_work(stream, (HostWork){.function = function, .data = data}));
// A further argument says only how the driver's thread should wait.
STREAM_API(cudaLaunchHostFunc_v2, (cudaStream_t stream, cudaHostFn_t function, void *data),
           add_host_work(stream, (HostWork){.function = function, .data = data}));
BOTH_IN_STREAM(cudaStreamAddCallback, cuStreamAddCallback,
               (cudaStream_t stream, StreamCallback *callback, void *data, unsigned flags),
               flags ? BAD_FLAGS(flags)
                     : add_host_work(stream, (HostWork){.callback = callback,
                                                        .stream = stream,
                                                        .data = data}));

// ---- Attributes: hints about caches and waiting, which are kept but change nothing ----

static cudaLaunchAttributeValue *stream_attributes(Queue *queue) {
    if (!queue->attributes) queue->attributes = xcalloc(ATTRIBUTE_IDS, sizeof *queue->attributes);
    queue->attributes[cudaLaunchAttributePriority].priority = queue->priority;
    return queue->attributes;
}

static Status get_stream_attribute(Queue *queue, unsigned id, cudaLaunchAttributeValue *value) {

    return id < ATTRIBUTE_IDS ? PUT(value, stream_attributes(queue)[id])
                              : FAILED(cudaErrorInvalidValue);
}

static Status set_stream_attribute(Queue *queue, unsigned id,
                                   const cudaLaunchAttributeValue *value) {

    if (id >= ATTRIBUTE_IDS || !value) return FAILED(cudaErrorInvalidValue);
    stream_attributes(queue)[id] = *value;
    if (id == cudaLaunchAttributePriority) queue->priority = value->priority;
    return STATUS_OK;
}

static Status copy_stream_attributes(Queue *to, Queue *from) {
    TRY(thread_queue(to, &to) ?: thread_queue(from, &from));
    memmove(stream_attributes(to), stream_attributes(from), ATTRIBUTE_IDS * sizeof *to->attributes);
    return STATUS_OK;
}

BOTH_IN_STREAM(cudaStreamGetAttribute, cuStreamGetAttribute,
               (cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value),
               IN_STREAM(stream, get_stream_attribute(queue, id, value)));
BOTH_IN_STREAM(cudaStreamSetAttribute, cuStreamSetAttribute,
               (cudaStream_t stream, cudaLaunchAttributeID id,
                const cudaLaunchAttributeValue *value),
               IN_STREAM(stream, set_stream_attribute(queue, id, value)));
BOTH_IN_STREAM(cudaStreamCopyAttributes, cuStreamCopyAttributes,
               (cudaStream_t to, cudaStream_t from), copy_stream_attributes(to, from));

#define PUT_MEMBER(place, stream, member) IN_STREAM(stream, PUT(place, queue->member))

BOTH_IN_STREAM(cudaStreamGetPriority, cuStreamGetPriority, (cudaStream_t stream, int *priority),
               PUT_MEMBER(priority, stream, priority));
BOTH_IN_STREAM(cudaStreamGetFlags, cuStreamGetFlags, (cudaStream_t stream, unsigned *flags),
               PUT_MEMBER(flags, stream, kind == STREAM_NON_BLOCKING));
BOTH_IN_STREAM(cudaStreamGetId, cuStreamGetId, (cudaStream_t stream, unsigned long long *id),
               PUT_MEMBER(id, stream, id));
BOTH_IN_STREAM(cudaStreamGetDevice, cuStreamGetDevice, (cudaStream_t stream, int *device),
               PUT_MEMBER(device, stream, context->device));
DRIVER_STREAM_API(cuStreamGetCtx, (cudaStream_t stream, Context **context),
                  PUT_MEMBER(context, stream, context));
// No context is a green one.
DRIVER_STREAM_API(cuStreamGetCtx_v2, (cudaStream_t stream, Context **context, void **green),
                  PUT_MEMBER(context, stream, context)
                      ?: green ? PUT(green, NULL)
                               : STATUS_OK);
DRIVER_STREAM_API(cuStreamGetGreenCtx, (cudaStream_t stream, void **green),
                  IN_STREAM(stream, PUT(green, NULL)));
DRIVER_SYNONYM(cuStreamDestroy, cuStreamDestroy_v2);
