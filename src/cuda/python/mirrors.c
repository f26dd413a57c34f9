// Lets the hooks in python/hooks keep CPU tensors in device memory: see device/calls/mirrors.h.
// None of these is a call in the report, or takes time on the clock.
#include "device/calls/mirrors.h"

#include "cuda/entry/error_names.h"
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "cuda/entry/saving.h"
#include "cuda/entry/thread.h"

// NULL, or what is wrong.
static const char *leave_with_reason(Status status) {
    const char *reason = status ? status->reason ?: cudaGetErrorString(status->code) : NULL;
    process_leave();
    return reason;
}

EXPORT const char *warpsight_mirror_new(uint64_t bytes, uint64_t *address) {
    return leave_with_reason(process_enter() ?: mirror_new(thread_context(), bytes, address));
}

EXPORT const char *warpsight_mirror_free(uint64_t address) {
    return leave_with_reason(process_enter() ?: mirror_free(address));
}

EXPORT const char *warpsight_mirror_load(uint64_t address, const void *host, uint64_t bytes,
                                         const char *name) {
    return leave_with_reason(process_enter() ?: mirror_load(address, host, bytes, name));
}

EXPORT const char *warpsight_mirror_store(uint64_t address, void *host, uint64_t bytes) {
    Status status = process_enter() ?: mirror_store(thread_caller(), address, host, bytes);
    if (thread_caller()->waited) saving_after_wait();
    return leave_with_reason(status);
}

EXPORT void warpsight_mark_unwritten(void *host, uint64_t bytes) {
    process_enter_to_record();
    mirror_mark_unwritten(host, bytes);
    process_leave();
}
