// The event functions of the API.
#include "cuda/runtime/api.h"
#include "device/calls/sharing.h"
#include "device/calls/streams.h"

#define IF_EVENT(event, ...) (handle_check(event, HANDLE_EVENT) ?: (__VA_ARGS__))

static Status record_event(Event *event, Queue *queue, unsigned flags) {
    if (flags & ~cudaEventRecordExternal) return BAD_FLAGS(flags);
    return stream_record_event(thread_caller(), queue, event, flags);
}

static Status await_event(Queue *queue, Event *event, unsigned flags) {
    if (flags & ~cudaEventWaitExternal) return BAD_FLAGS(flags);
    return stream_await_event(thread_caller(), queue, event, flags);
}

API(cudaEventCreate, (cudaEvent_t * event),
    NEEDS_PLACE(event) ?: event_new(thread_context(), 0, event));
API(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags),
    NEEDS_PLACE(event) ?: event_new(thread_context(), flags, event));
API(cudaEventDestroy, (cudaEvent_t event), IF_EVENT(event, event_free(event), STATUS_OK));

STREAM_API(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
           IN_STREAM(stream, IF_EVENT(event, record_event(event, queue, 0))));
STREAM_API(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
           IN_STREAM(stream, IF_EVENT(event, record_event(event, queue, flags))));
STREAM_API(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
           IN_STREAM(stream, IF_EVENT(event, await_event(queue, event, flags))));

API(cudaEventSynchronize, (cudaEvent_t event),
    IF_EVENT(event, event_synchronize(thread_caller(), event, true)));
API(cudaEventQuery, (cudaEvent_t event),
    IF_EVENT(event, event_synchronize(thread_caller(), event, false)));
REVISED_API(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
            NEEDS_PLACE(milliseconds) ?: event_elapsed(thread_caller(), start, end, milliseconds));

API(cudaIpcGetEventHandle, (cudaIpcEventHandle_t * handle, cudaEvent_t event),
    sharing_export_event(event, handle));
API(cudaIpcOpenEventHandle, (cudaEvent_t * event, cudaIpcEventHandle_t handle),
    sharing_import_event(thread_context(), &handle, event));
