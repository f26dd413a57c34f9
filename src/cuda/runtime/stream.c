// The stream functions of the API.
#include <string.h>

#include "base/memory.h"
#include "device/graph/capture.h"
#include "device/handle.h"
#include "device/schedule/queue.h"

// Priorities are kept and reported; all streams share the CPU alike.
enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

static cudaError_t create(cudaStream_t *stream, unsigned flags, int priority) {
    if (flags & ~cudaStreamNonBlocking) return BAD_FLAGS(flags);
    if (priority > LEAST_PRIORITY) priority = LEAST_PRIORITY;
    if (priority < GREATEST_PRIORITY) priority = GREATEST_PRIORITY;
    StreamKind kind = flags ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
    return PUT(stream, queue_new(context_current(), kind, priority));
}

static cudaError_t destroy(cudaStream_t stream) {
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
        return FAIL(cudaErrorInvalidResourceHandle, NULL, "a default stream cannot be destroyed");
    if (!handle_check(stream, HANDLE_STREAM)) return cudaErrorInvalidResourceHandle;
    capture_leave(stream);
    queue_destroy(stream);
    return cudaSuccess;
}

static cudaError_t get_priority_range(int *least, int *greatest) {
    if (least) *least = LEAST_PRIORITY;
    if (greatest) *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

API(cudaStreamCreate, (cudaStream_t * stream), create(stream, 0, 0));
API(cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags), create(stream, flags, 0));
API(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
    create(stream, flags, priority));
API(cudaStreamDestroy, (cudaStream_t stream), destroy(stream));
API(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
    get_priority_range(least, greatest));

// ---- Waiting ----

static cudaError_t finish(cudaStream_t stream, bool wait) {
    Queue *queue = queue_of(stream);
    if (!queue) return cudaErrorInvalidResourceHandle;
    TRY(capture_refuse_use(queue));
    Context *context = queue->context;
    if (wait) queue_record_sync(SYNC_STREAM, context, queue, 0);
    Task *end = queue_end(queue);
    if (wait) task_wait(end);
    bool done = !end || end->done;
    task_release(end);
    return done ? context_after_wait(context) : cudaErrorNotReady;
}

STREAM_API(cudaStreamSynchronize, (cudaStream_t stream), finish(stream, true));
STREAM_API(cudaStreamQuery, (cudaStream_t stream), finish(stream, false));

// ---- Host functions ----

static cudaError_t add_host_work(cudaStream_t stream, HostWork host) {
    if (!host.function && !host.callback) return IS_NULL("the function");
    if (host.callback && queue_of(stream)) TRY(capture_refuse_use(queue_of(stream)));
    return stream_submit(stream, (Work){.kind = WORK_HOST, .host = host}, SUBMIT_ASYNC);
}

STREAM_API(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
           add_host_work(stream, (HostWork){.function = function, .data = data}));
// A further argument says only how the driver's thread should wait.
STREAM_API(cudaLaunchHostFunc_v2, (cudaStream_t stream, cudaHostFn_t function, void *data),
           add_host_work(stream, (HostWork){.function = function, .data = data}));
STREAM_API(cudaStreamAddCallback,
           (cudaStream_t stream, StreamCallback *callback, void *data, unsigned flags),
           flags ? BAD_FLAGS(flags)
                 : add_host_work(stream,
                                 (HostWork){.callback = callback, .stream = stream, .data = data}));

// ---- Attributes: hints about caches and waiting, which are kept but change nothing ----

static cudaLaunchAttributeValue *attributes_of(Queue *queue) {
    if (!queue->attributes) queue->attributes = xcalloc(ATTRIBUTE_IDS, sizeof *queue->attributes);
    queue->attributes[cudaLaunchAttributePriority].priority = queue->priority;
    return queue->attributes;
}

static cudaError_t get_attribute(Queue *queue, unsigned id, cudaLaunchAttributeValue *value) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    return id < ATTRIBUTE_IDS ? PUT(value, attributes_of(queue)[id]) : cudaErrorInvalidValue;
}

static cudaError_t set_attribute(Queue *queue, unsigned id, const cudaLaunchAttributeValue *value) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (id >= ATTRIBUTE_IDS || !value) return cudaErrorInvalidValue;
    attributes_of(queue)[id] = *value;
    if (id == cudaLaunchAttributePriority) queue->priority = value->priority;
    return cudaSuccess;
}

static cudaError_t copy_attributes(Queue *to, Queue *from) {
    if (!to || !from) return cudaErrorInvalidResourceHandle;
    memmove(attributes_of(to), attributes_of(from), ATTRIBUTE_IDS * sizeof *to->attributes);
    return cudaSuccess;
}

STREAM_API(cudaStreamGetAttribute,
           (cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value),
           get_attribute(queue_of(stream), id, value));
STREAM_API(cudaStreamSetAttribute,
           (cudaStream_t stream, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value),
           set_attribute(queue_of(stream), id, value));
STREAM_API(cudaStreamCopyAttributes, (cudaStream_t to, cudaStream_t from),
           copy_attributes(queue_of(to), queue_of(from)));

#define PUT_MEMBER(place, stream, member) \
    (queue_of(stream) ? PUT(place, queue_of(stream)->member) : cudaErrorInvalidResourceHandle)

STREAM_API(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
           PUT_MEMBER(priority, stream, priority));
STREAM_API(cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags),
           PUT_MEMBER(flags, stream, kind == STREAM_NON_BLOCKING));
STREAM_API(cudaStreamGetId, (cudaStream_t stream, unsigned long long *id),
           PUT_MEMBER(id, stream, id));
STREAM_API(cudaStreamGetDevice, (cudaStream_t stream, int *device),
           PUT_MEMBER(device, stream, context->device));
