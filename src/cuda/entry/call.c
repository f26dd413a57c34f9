// What happens around every call: the lock, the last error, and the call's records.
#include "cuda/entry/call.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/error_names.h"
#include "cuda/entry/process.h"
#include "cuda/entry/saving.h"
#include "cuda/entry/unchecked.h"
#include "device/calls/contexts.h"
#include "hooks/hooks.h"
#include "record/spool.h"

static bool driver_is_initialised;

// cuMemcpyHtoD for cuMemcpyHtoD_v2_ptds.
static const char *name_without_suffixes(const char *symbol) {
    static struct {
        const char *key;
        const char *value;
    } * names;
    const char *name = hmget(names, symbol);
    if (name) return name;
    name = xasprintf("%.*s", (int)strcspn(symbol, "_"), symbol);
    hmput(names, symbol, name);
    return name;
}

void call_initialise_driver(void) { driver_is_initialised = true; }

// The runtime starts the driver, and chooses a context, by itself.
static Status start_context_for_call(unsigned flags) {
    CallingThread *thread = &this_thread;
    bool of_driver = flags & CALL_OF_DRIVER;
    if (!of_driver) driver_is_initialised = true;
    if (!driver_is_initialised && !(flags & CALL_NEEDS_NO_INIT))
        return FAIL(cudaErrorInitializationError, "call cuInit(0) first.",
                    "the driver has not been initialised");
    if (!(flags & CALL_NEEDS_CONTEXT)) return STATUS_OK;
    if (thread->in_callback)
        return FAIL(cudaErrorNotPermitted, "hand that work to another thread.",
                    "a stream's callback or host function may not call CUDA");
    if (!of_driver) {
        (thread->context = thread_context())->held_by_runtime = true;
        if (!thread->context->destroyed) return context_start(thread->context);
    }
    if (flags & CALL_NAMES_ITS_CONTEXT && (!thread->context || !thread->context->active))
        return STATUS_OK;
    return thread_check_context() ?: thread->context->sticky;
}

// For the codes that only the runtime has.
static Status in_terms_of_driver(Status status) {
    switch (status_code(status)) {
    case cudaErrorInvalidSymbol: return status_recoded(status, cudaErrorSymbolNotFound);
    case cudaErrorInvalidDeviceFunction:
        return status_recoded(status, cudaErrorInvalidResourceHandle);
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting: return status_recoded(status, cudaErrorInvalidValue);
    default: return status;
    }
}

Status call_begin(const char *name, unsigned flags, const void *return_address) {
    CallingThread *thread = &this_thread;
    thread->call.saved_errno = errno;
    hooks.follow_call(0);
    thread->call.return_address = return_address;
    bool starts = !(flags & CALL_STARTS_NOTHING);
    thread->call.place.kind = 0;
    // Ahead of the lock, for which a thread that has Python's may be waiting.
    if (starts && process_is_checking()) thread_place_of_call();
    Status refusal = starts ? process_enter() : (process_enter_to_record(), STATUS_OK);
    if (starts && !refusal) saving_gather_clock_reads();
    if (!thread->caller.thread) thread->caller.thread = (uint32_t)gettid();
    thread->caller.name = flags & CALL_OF_DRIVER ? name_without_suffixes(name) : name;
    thread->call.flags = flags;
    thread->call.site = 0;
    thread->caller.is_frameworks =
        starts && platform.checking && program_place_is_in_framework(thread_place_of_call());
    thread->caller.correlation = thread_new_correlation();
    thread->call.recorded = starts && platform_records(thread->caller.is_trial) &&
                            process_records_calls(flags & CALL_OF_DRIVER);
    thread->call.has_site = thread->caller.wants_site = thread->caller.waited = false;
    if (thread->call.recorded) thread_sample_site(name);
    thread->call.start = thread->caller.now;
    return refusal ?: start_context_for_call(flags);
}

static void record_call_failure(Status status) {
    if (!(this_thread.call.flags & (CALL_OF_DRIVER | CALL_OF_LIBRARY)))
        this_thread.last_error = status->code;
    // A package asks questions whose "no" is an error code.
    if (this_thread.caller.is_frameworks && !(this_thread.call.flags & CALL_NEEDS_CONTEXT)) return;
    if (this_thread.call.recorded && status->reason) {
        CallFailure failure = {.correlation = this_thread.caller.correlation,
                               .reason = spool_text(status->reason),
                               .fix = spool_text(status->fix)};
        spool_put(&failure);
        // No subject that is a real address is as low as the number of a text.
        thread_sample_site(pointer_to(failure.reason));
        if (platform.checking) thread_record_site();
    }
    if (platform.checking && !this_thread.caller.is_frameworks) unchecked_note_failure(status);
}

cudaError_t call_end(Status status) {
    CallingThread *thread = &this_thread;
    const DeviceCaller *caller = &thread->caller;
    if (thread->call.flags & CALL_OF_DRIVER) status = in_terms_of_driver(status);
    cudaError_t code = status_code(status);
    if (platform.running && caller->now == thread->call.start)
        caller_spend(&thread->caller, host_costs()->other_call_ns);
    if (caller->is_trial) thread->caller.now = thread->call.start;
    if (caller->wants_site) thread_record_site();
    if (thread->call.recorded)
        spool_put(&(Call){.start = thread->call.start,
                          .end = caller->now,
                          .thread = caller->thread,
                          .correlation = caller->correlation,
                          .name = spool_text(caller->name),
                          .result = (int32_t)code,
                          .api = thread->call.flags & CALL_OF_DRIVER ? API_DRIVER : API_RUNTIME});
    debug_log(DEBUG_API, "call %u, %s: %s%s%s", caller->correlation, caller->name,
              cudaGetErrorName(code), status && status->reason ? ": " : "",
              status && status->reason ? status->reason : "");
    if (status && code != cudaErrorNotReady && !(thread->call.flags & CALL_KEEPS_LAST_ERROR))
        record_call_failure(status);
    if (caller->waited) saving_after_wait();
    process_leave();
    if (thread->call.recorded) hooks.follow_call(caller->correlation);
    errno = thread->call.saved_errno;
    return code;
}
