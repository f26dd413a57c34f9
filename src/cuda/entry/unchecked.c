// Calls that failed, and whose error the program never looked at.
#include "cuda/entry/unchecked.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "base/vec.h"
#include "cuda/entry/error_names.h"
#include "cuda/entry/result_use.h"
#include "cuda/entry/thread.h"
#include "device/watch/defects.h"

enum { FRAMES = 16 };

typedef struct {
    void *frames[FRAMES];
    uint32_t thread;
    cudaError_t error;
} FailingSite;

typedef struct {
    FailingSite key;
    const char *call;
    uint32_t correlation;
    int64_t count;
    Status first;
} UnseenFailure;

static UnseenFailure *unseen; // a map

static bool program_uses_result(void *const *frames, int count) {
    if (this_thread.call.flags & CALL_RESULT_IS_DROPPED) return false;
    for (int i = 0; i < count; i++)
        if (frames[i] == this_thread.call.return_address)
            return result_may_be_used(frames + i, count - i);
    return true;
}

bool unchecked_result_is_used(void) {
    void *frames[FRAMES];
    return program_uses_result(frames, backtrace(frames, FRAMES));
}

void unchecked_note_failure(Status status) {
    // A fault, and what the device lacks, have messages of their own.
    if (status->is_our_lack ||
        (thread_context() && status->code == status_code(thread_context()->sticky)))
        return;
    const DeviceCaller *caller = thread_caller();
    FailingSite site = {.thread = caller->thread, .error = status->code};
    if (program_uses_result(site.frames, backtrace(site.frames, FRAMES))) return;
    if (hmgeti(unseen, site) < 0) {
        thread_record_site();
        hmputs(unseen, ((UnseenFailure){.key = site,
                                        .call = caller->name,
                                        .correlation = caller->correlation,
                                        .first = status}));
    }
    hmgetp(unseen, site)->count++;
}

void unchecked_note_seen(cudaError_t code) {
    for (ptrdiff_t i = hmlen(unseen) - 1; i >= 0; i--) {
        FailingSite site = unseen[i].key;
        if (site.thread == thread_caller()->thread && site.error == code) (void)hmdel(unseen, site);
    }
}

void unchecked_report(void) {
    for (UnseenFailure *failure = unseen; failure < unseen + hmlen(unseen); failure++) {
        if (!failure->count) continue;
        bool is_launch = !strcmp(failure->call, "cudaLaunchKernel");
        char text[DEFECT_TEXT_BYTES];
        snprintf(text, sizeof text,
                 "this %s%s failed on %s with %s, and the program never looked: %s. %s%s%s%s",
                 is_launch ? "kernel launch" : "call of ", is_launch ? "" : failure->call,
                 defect_thread_name(failure->key.thread).text, cudaGetErrorName(failure->key.error),
                 failure->first->reason ?: cudaGetErrorString(failure->key.error),
                 failure->first->fix ? "Fix: " : "", failure->first->fix ? failure->first->fix : "",
                 failure->first->fix ? " " : "",
                 is_launch ? "Call cudaGetLastError after each launch" : "Test its result");
        defect_write((Defect){.count = failure->count, .correlation = failure->correlation},
                     "unchecked-error", text);
        failure->count = 0;
    }
}
