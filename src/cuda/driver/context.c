// The driver's contexts: each device's primary one, further ones, and each thread's stack of them.
#include <sys/param.h>

#include "base/vec.h"
#include "cuda/common/api.h"
#include "device/calls/contexts.h"

// ---- Primary contexts ----

// There is one way to wait.
static Status check_context_flags(unsigned flags, unsigned allowed) {
    return flags & ~allowed || !powerof2(flags & CU_CTX_SCHED_MASK) ? BAD_FLAGS(flags) : STATUS_OK;
}

// A primary context always maps the host's memory.
static Status set_context_flags(Context *context, unsigned flags) {
    TRY(check_context_flags(flags, CU_CTX_FLAGS_MASK & ~CU_CTX_MAP_HOST));
    context->flags = flags;
    return STATUS_OK;
}

static Status retain_primary(Context **context, int device) {
    TRY(device_check(device) ?: PUT(context, context_primary(device)));
    (*context)->holders++;
    context_start(*context);
    return STATUS_OK;
}

static Status release_primary(int device) {
    TRY(device_check(device));
    Context *context = context_primary(device);
    if (!context->holders)
        return FAIL(cudaErrorDeviceUninitialized,
                    "release it once for each cuDevicePrimaryCtxRetain.",
                    "the primary context is not retained");
    if (!--context->holders && !context->held_by_runtime) context_reset(thread_caller(), context);
    return STATUS_OK;
}

static Status get_primary_state(int device, unsigned *flags, int *active) {
    return device_check(device) ?: PUT(flags, context_primary(device)->flags) ?: PUT(active, context_primary(device)->active);
}

DRIVER_QUERY_API(cuDevicePrimaryCtxRetain, (Context * *context, int device),
                 retain_primary(context, device));
DRIVER_QUERY_API(cuDevicePrimaryCtxRelease_v2, (int device), release_primary(device));
DRIVER_QUERY_API(cuDevicePrimaryCtxReset_v2, (int device),
                 device_check(device)
                     ?: (context_reset(thread_caller(), context_primary(device)), STATUS_OK));
DRIVER_QUERY_API(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags),
                 device_check(device) ?: set_context_flags(context_primary(device), flags));
DRIVER_QUERY_API(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *active),
                 get_primary_state(device, flags, active));
DRIVER_SYNONYM(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);
DRIVER_SYNONYM(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);
DRIVER_SYNONYM(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);

// ---- The thread's stack ----

static Status push_context(Context *context) {
    TRY(REQUIRE(context) ?: handle_check(context, HANDLE_CONTEXT));
    if (this_thread.context) arrput(this_thread.pushed_over, this_thread.context);
    this_thread.context = context;
    return STATUS_OK;
}

static Status pop_context(Context **popped) {
    if (popped) *popped = this_thread.context;
    if (!this_thread.context) return thread_check_context();
    this_thread.context = arrlen(this_thread.pushed_over) ? arrpop(this_thread.pushed_over) : NULL;
    if (!this_thread.context) arrfree(this_thread.pushed_over);
    return STATUS_OK;
}

static Status set_current_context(Context *context) {
    if (!context) return this_thread.context ? pop_context(NULL) : STATUS_OK;
    return handle_check(context, HANDLE_CONTEXT) ?: PUT(&this_thread.context, context);
}

DRIVER_QUERY_API(cuCtxPushCurrent_v2, (Context * context), push_context(context));
DRIVER_QUERY_API(cuCtxPopCurrent_v2, (Context * *context), pop_context(context));
DRIVER_QUERY_API(cuCtxSetCurrent, (Context * context), set_current_context(context));
DRIVER_QUERY_API(cuCtxGetCurrent, (Context * *context), PUT(context, this_thread.context));
DRIVER_SYNONYM(cuCtxPushCurrent, cuCtxPushCurrent_v2);
DRIVER_SYNONYM(cuCtxPopCurrent, cuCtxPopCurrent_v2);

// ---- Further contexts ----

static Status create_context(Context **context, unsigned flags, int device, bool is_limited) {
    TRY(NEEDS_PLACE(context) ?: device_check(device));
    TRY(check_context_flags(flags, CU_CTX_FLAGS_MASK));
    if (is_limited)
        return status_unsupported("a context that is limited to some SMs, or shared with graphics");
    *context = context_new(device);
    (*context)->flags = flags;
    return context_start(*context) ?: push_context(*context);
}

static Status destroy_context(Context *context) {
    TRY(REQUIRE(context) ?: handle_check(context, HANDLE_CONTEXT));
    if (context == context_primary(context->device))
        return FAIL(cudaErrorDeviceUninitialized, "call cuDevicePrimaryCtxRelease.",
                    "a primary context cannot be destroyed");
    context_reset(thread_caller(), context);
    context->destroyed = true;
    handle_forget(context);
    return context == this_thread.context ? pop_context(NULL) : STATUS_OK;
}

DRIVER_QUERY_API(cuCtxCreate_v2, (Context * *context, unsigned flags, int device),
                 create_context(context, flags, device, false));
DRIVER_QUERY_API(cuCtxCreate_v3,
                 (Context * *context, const void *affinities, int count, unsigned flags,
                  int device),
                 create_context(context, flags, device, affinities &&count));
DRIVER_QUERY_API(cuCtxCreate_v4,
                 (Context * *context, const CUctxCreateParams *is, unsigned flags, int device),
                 create_context(context, flags, device,
                                is && (is->numExecAffinityParams || is->cigParams)));
DRIVER_QUERY_API(cuCtxDestroy_v2, (Context * context), destroy_context(context));
DRIVER_SYNONYM(cuCtxDestroy, cuCtxDestroy_v2);
DRIVER_SYNONYM(cuCtxDetach, cuCtxDestroy_v2);

// ---- About a context, which is the current one if none is named ----

static Status choose_context(Context **context) {
    if (*context) return handle_check(*context, HANDLE_CONTEXT);
    *context = this_thread.context;
    return thread_check_context() ?: (*context)->sticky;
}

// These are known even of a context that has ended.
#define PUT_OF_CURRENT(place, ...) \
    (this_thread.context ? PUT(place, __VA_ARGS__) : thread_check_context())

static unsigned flags_of_context(const Context *context) {
    return context->flags | (context == context_primary(context->device) ? CU_CTX_MAP_HOST : 0);
}

#define IN_CONTEXT(...) (choose_context(&context) ?: (__VA_ARGS__))

// The version of the interface that made it.
enum { CONTEXT_API_VERSION = 3020 };

DRIVER_QUERY_API(cuCtxGetDevice, (int *device), PUT_OF_CURRENT(device, thread_context()->device));
DRIVER_QUERY_API(cuCtxGetDevice_v2, (int *device, Context *context),
                 context ? IN_CONTEXT(PUT(device, context->device))
                         : PUT_OF_CURRENT(device, thread_context()->device));
DRIVER_QUERY_API(cuCtxGetId, (Context * context, unsigned long long *id),
                 IN_CONTEXT(PUT(id, context->id)));
DRIVER_QUERY_API(cuCtxGetApiVersion, (Context * context, unsigned *version),
                 IN_CONTEXT(PUT(version, CONTEXT_API_VERSION)));
DRIVER_OBJECT_API(cuCtxSynchronize_v2, (Context * context),
                  IN_CONTEXT(context_synchronize(thread_caller(), context)));
DRIVER_QUERY_API(cuCtxGetFlags, (unsigned *flags),
                 PUT_OF_CURRENT(flags, flags_of_context(thread_context())));
DRIVER_API(cuCtxSetFlags, (unsigned flags),
           set_context_flags(thread_context(), flags & ~CU_CTX_MAP_HOST));
DRIVER_API(cuCtxEnablePeerAccess, (Context *peer, unsigned flags),
    flags ? BAD_FLAGS(flags) : handle_check(peer, HANDLE_CONTEXT) ?: context_set_peer_access(thread_context(), peer->device, true));
DRIVER_API(cuCtxDisablePeerAccess, (Context * peer),
           handle_check(peer, HANDLE_CONTEXT)
               ?: context_set_peer_access(thread_context(), peer->device, false));
