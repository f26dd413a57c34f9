// The state of the thread that calls CUDA.
#include "cuda/entry/thread.h"

#include <sys/param.h>

#include "base/vec.h"
#include "device/handle.h"
#include "hooks/host_clock.h"
#include "record/call_stack.h"

_Thread_local CallingThread this_thread;

// cudaStreamPerThread, of which a thread has one in each context.
static Queue *own_queue_in(Context *context) {
    static uint32_t last_number;
    static struct {
        uint64_t key;
        Queue *value;
    } * queues;
    if (!this_thread.number) this_thread.number = ++last_number;
    uint64_t key = pair_key(this_thread.number, context->id);
    Queue *queue = hmget(queues, key);
    if (queue) return queue;
    queue = queue_new(context, STREAM_BLOCKING, 0);
    hmput(queues, key, queue);
    return queue;
}

Status thread_check_context(void) {
    if (!this_thread.context)
        return FAIL(cudaErrorDeviceUninitialized, "call cuCtxSetCurrent on this thread first.",
                    "the thread has no current context");
    if (this_thread.context->active) return STATUS_OK;
    if (!this_thread.context->destroyed)
        return FAIL(cudaErrorContextIsDestroyed, "call cuDevicePrimaryCtxRetain again.",
                    "the thread's current context has been reset or released");
    return FAIL(cudaErrorContextIsDestroyed, "make another context current.",
                "the thread's current context has been destroyed");
}

Status thread_queue(cudaStream_t stream, Queue **queue) {
    bool is_default = !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    if (is_default && this_thread.call.flags & CALL_OF_DRIVER) TRY(thread_check_context());
    if (!stream)
        stream = this_thread.call.flags & CALL_PER_THREAD_STREAM ? cudaStreamPerThread
                                                                 : cudaStreamLegacy;
    *queue = stream == cudaStreamLegacy      ? queue_legacy(thread_context())
             : stream == cudaStreamPerThread ? own_queue_in(thread_context())
                                             : stream;
    if (*queue != stream) return STATUS_OK;
    TRY(handle_check(stream, HANDLE_STREAM));
    return stream->context->destroyed
               ? FAIL(cudaErrorContextIsDestroyed, NULL, "the stream's context has been destroyed")
               : STATUS_OK;
}

Time thread_run_programs_function(const HostWork *host, cudaError_t fault, Time start) {
    host_clock_resume_at(start);
    this_thread.in_callback = true;
    this_thread.host_function = host->activity;
    if (host->callback)
        host->callback(host->stream, fault, host->data);
    else if (!fault)
        host->function(host->data);
    this_thread.in_callback = false;
    this_thread.host_function = NULL;
    return MAX(host_clock_catch_up((const void *)host->function) - start, 0);
}

uint32_t thread_new_correlation(void) {
    static atomic_uint last;
    return ++last;
}

const ProgramPlace *thread_place_of_call(void) {
    if (!this_thread.call.place.kind) this_thread.call.place = program_place_now();
    return &this_thread.call.place;
}

void thread_record_site(void) {
    if (this_thread.call.has_site || !this_thread.call.recorded) return;
    this_thread.call.has_site = true;
    program_place_record(thread_place_of_call(), this_thread.caller.correlation);
}

void thread_sample_site(const void *subject) {
    static struct {
        const void *key;
        uint64_t value;
    } * calls;
    uint64_t ordinal = hmget(calls, subject);
    hmput(calls, subject, ordinal + 1);
    if (call_stack_wanted(ordinal)) thread_record_site();
}
