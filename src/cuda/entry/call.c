// What happens around every call: the lock, the last error, and the call's records.
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vec.h"
#include "cuda/entry/ending.h"
#include "cuda/entry/process.h"
#include "device/objects/context.h"
#include "device/watch/defects.h"
#include "hooks/hooks.h"
#include "record/call_stack.h"
#include "record/spool.h"

_Thread_local Thread this_thread;

uint32_t call_new_correlation(void) {
    static atomic_uint last;
    return ++last;
}

void call_record_site(void) {
    if (this_thread.call.has_site || !this_thread.call.recorded) return;
    this_thread.call.has_site = true;
    call_stack_record(this_thread.call.correlation);
}

void call_sample_site(const void *subject) {
    static struct {
        const void *key;
        uint64_t value;
    } * calls;
    uint64_t ordinal = hmget(calls, subject);
    hmput(calls, subject, ordinal + 1);
    if (call_stack_wanted(ordinal)) call_record_site();
}

void call_record_clock_reads(void) {
    for (uint32_t correlation; (correlation = hooks.take_timed_call());)
        spool_put(&(ClockRead){.correlation = correlation});
}

cudaError_t call_begin(const char *name, unsigned flags, const void *return_address) {
    Thread *thread = &this_thread;
    thread->call.saved_errno = errno;
    hooks.follow_call(0);
    cudaError_t refusal = process_enter();
    if (!refusal) call_record_clock_reads();
    if (!thread->id) thread->id = (uint32_t)gettid();
    thread->call.name = name;
    thread->call.flags = flags;
    thread->call.return_address = return_address;
    thread->call.correlation = call_new_correlation();
    thread->call.recorded = runtime.recording && runtime.records_calls;
    thread->call.has_site = thread->call.refused = thread->call.waited = false;
    *thread->call.reason = '\0';
    if (thread->call.recorded) call_sample_site(name);
    thread->call.start = units_now_ns();
    if (refusal || !(flags & CALL_NEEDS_CONTEXT)) return refusal;
    if (!thread->in_callback) return context_start(context_current());
    return FAIL(cudaErrorNotPermitted, "hand that work to another thread.",
                "a stream's callback or host function may not call CUDA");
}

void explain_failure(const char *fix, const char *format, ...) {
    if (*this_thread.call.reason) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(this_thread.call.reason, sizeof this_thread.call.reason, format, arguments);
    va_end(arguments);
    this_thread.call.fix = fix;
}

static void record_failure(cudaError_t error) {
    Thread *thread = &this_thread;
    thread->last_error = error;
    if (thread->call.recorded && *thread->call.reason && !thread->call.refused) {
        CallFailure failure = {.correlation = thread->call.correlation,
                               .reason = spool_text(thread->call.reason),
                               .fix = spool_text(thread->call.fix)};
        spool_put(&failure);
        // No subject that is a real address is as low as the number of a text.
        call_sample_site(pointer_to(failure.reason));
    }
    if (runtime.checking) defects_note_failure(error);
}

cudaError_t call_end(cudaError_t result) {
    Thread *thread = &this_thread;
    if (thread->call.recorded)
        spool_put(&(Call){.start = thread->call.start,
                          .end = units_now_ns(),
                          .thread = thread->id,
                          .correlation = thread->call.correlation,
                          .name = spool_text(thread->call.name),
                          .result = (int32_t)result,
                          .api = API_RUNTIME});
    if (result && result != cudaErrorNotReady && !(thread->call.flags & CALL_KEEPS_LAST_ERROR))
        record_failure(result);
    if (thread->call.waited) ending_save_progress();
    process_leave();
    if (thread->call.recorded) hooks.follow_call(thread->call.correlation);
    errno = thread->call.saved_errno;
    return result;
}

void notice_once(NoticeLevel level, const char *format, ...) {
    static struct {
        char *key;
        bool value;
    } * given;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!given) sh_new_strdup(given);
    if (shgeti(given, text) >= 0) return;
    shput(given, text, true);
    spool_notice(level, "%s", text);
}

cudaError_t unsupported(const char *format, ...) {
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    notice_once(NOTICE_ERROR,
                "The software device does not support %s, so the call returned "
                "cudaErrorNotSupported. Run this program on a GPU.",
                what);
    this_thread.call.refused = true;
    return cudaErrorNotSupported;
}

static cudaError_t last_error(bool clear) {
    cudaError_t error = this_thread.last_error;
    if (clear) this_thread.last_error = cudaSuccess;
    if (error && runtime.checking) defects_note_seen(error);
    return error;
}

ENTRY_POINT(cudaGetLastError, cudaGetLastError, CALL_KEEPS_LAST_ERROR, (void), last_error(true));
ENTRY_POINT(cudaPeekAtLastError, cudaPeekAtLastError, CALL_KEEPS_LAST_ERROR, (void),
            last_error(false));
