// The event functions of the API.
#include "cuda/common/api.h"
#include "device/calls/sharing.h"
#include "device/calls/streams.h"

#define IF_EVENT(event, ...) (handle_check(event, HANDLE_EVENT) ?: (__VA_ARGS__))

static Status check_event_flags(const Queue *queue, unsigned flags, unsigned external) {
    if (flags & ~external) return BAD_FLAGS(flags);
    return flags && !queue->capture
               ? FAIL(cudaErrorIllegalState, "pass no flag.",
                      "the event is external, and the stream is not being captured")
               : STATUS_OK;
}

static Status record_event(Event *event, Queue *queue, unsigned flags) {
    TRY(check_event_flags(queue, flags, cudaEventRecordExternal));
    return stream_record_event(thread_caller(), queue, event, flags);
}

static Status await_event(Queue *queue, Event *event, unsigned flags) {
    TRY(check_event_flags(queue, flags, cudaEventWaitExternal));
    return stream_await_event(thread_caller(), queue, event, flags);
}

API(cudaEventCreate, (cudaEvent_t * event),
    NEEDS_PLACE(event) ?: event_new(thread_context(), 0, event));
BOTH(cudaEventCreateWithFlags, cuEventCreate, (cudaEvent_t * event, unsigned flags),
     NEEDS_PLACE(event) ?: event_new(thread_context(), flags, event));
BOTH_ON_OBJECT(cudaEventDestroy, cuEventDestroy_v2, (cudaEvent_t event),
               IF_EVENT(event, event_free(event), STATUS_OK));

BOTH_IN_STREAM(cudaEventRecord, cuEventRecord, (cudaEvent_t event, cudaStream_t stream),
               IN_STREAM(stream, IF_EVENT(event, record_event(event, queue, 0))));
BOTH_IN_STREAM(cudaEventRecordWithFlags, cuEventRecordWithFlags,
               (cudaEvent_t event, cudaStream_t stream, unsigned flags),
               IN_STREAM(stream, IF_EVENT(event, record_event(event, queue, flags))));
BOTH_IN_STREAM(cudaStreamWaitEvent, cuStreamWaitEvent,
               (cudaStream_t stream, cudaEvent_t event, unsigned flags),
               IN_STREAM(stream, IF_EVENT(event, await_event(queue, event, flags))));

BOTH_ON_OBJECT(cudaEventSynchronize, cuEventSynchronize, (cudaEvent_t event),
               IF_EVENT(event, event_synchronize(thread_caller(), event, true)));
BOTH_ON_OBJECT(cudaEventQuery, cuEventQuery, (cudaEvent_t event),
               IF_EVENT(event, event_synchronize(thread_caller(), event, false)));
REVISED_API(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
            NEEDS_PLACE(milliseconds) ?: event_elapsed(thread_caller(), start, end, milliseconds));
DRIVER_OBJECT_API(cuEventElapsedTime_v2, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
                  status_recoded(NEEDS_PLACE(milliseconds), cudaErrorInvalidResourceHandle)
                      ?: event_elapsed(thread_caller(), start, end, milliseconds));

BOTH(cudaIpcGetEventHandle, cuIpcGetEventHandle, (cudaIpcEventHandle_t * handle, cudaEvent_t event),
     sharing_export_event(event, handle));
BOTH(cudaIpcOpenEventHandle, cuIpcOpenEventHandle,
     (cudaEvent_t * event, cudaIpcEventHandle_t handle),
     sharing_import_event(thread_context(), &handle, event));

DRIVER_SYNONYM(cuEventDestroy, cuEventDestroy_v2);
DRIVER_SYNONYM(cuEventElapsedTime, cuEventElapsedTime_v2);
