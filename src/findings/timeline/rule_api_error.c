// api-error: a CUDA call failed. A program that does not look goes on with work left undone.
#include <driver_types.h>

#include "base/memory.h"
#include "base/text.h"
#include "findings/timeline/timeline.h"

// More kinds of failure than this mostly follow from the first ones.
enum { MOST_FINDINGS = 5 };

// An error's code is all that a GPU tells, so what follows from it alone names no single cause.
static const char LAUNCH_ADVICE[] =
    "the kernel did not run, and the code does not say which limit it passed: check the block's "
    "threads, the grid and the shared memory. `warpsight check` gives the numbers.";
static const char FAULT_ADVICE[] = "an earlier kernel failed, and every later call fails with it. "
                                   "`warpsight check` finds the line.";
static const char BUILD_ADVICE[] = "build for this GPU: `warpsight doctor` gives the flags.";

#define CODE(name) name, #name
#define BLAS_CODE(status, name) \
    BLAS_RESULT_BASE + (status), "CUBLAS_STATUS_" name, "correct the call."

// The driver API numbers its errors alike.
static const struct {
    int code;
    const char *name, *advice;
} errors[] = {
    {CODE(cudaErrorInvalidValue),
     "the code does not say which argument CUDA refused. `warpsight check` mostly can."},
    {CODE(cudaErrorMemoryAllocation),
     "the memory is not there: allocate less, or free some first."},
    {CODE(cudaErrorInitializationError),
     "CUDA could not start. One cause is using it both before and after fork()."},
    {CODE(cudaErrorInvalidConfiguration), LAUNCH_ADVICE},
    {CODE(cudaErrorInvalidPitchValue),
     "a pitch must be at least the width, and within the device's limit."},
    {CODE(cudaErrorInvalidSymbol), "pass the __device__ variable itself, not its address or name."},
    {CODE(cudaErrorInvalidDevicePointer), "the pointer is not to device memory."},
    {CODE(cudaErrorInvalidMemcpyDirection), "the direction does not fit the pointers."},
    {CODE(cudaErrorInsufficientDriver),
     "the driver is older than the toolkit: see `warpsight doctor`."},
    {CODE(cudaErrorInvalidDeviceFunction), BUILD_ADVICE},
    {CODE(cudaErrorNoDevice), "no GPU is visible: see `warpsight doctor`."},
    {CODE(cudaErrorInvalidDevice), "there is no such device: ask cudaGetDeviceCount()."},
    {CODE(cudaErrorInvalidKernelImage), BUILD_ADVICE},
    {CODE(cudaErrorInvalidPtx), BUILD_ADVICE},
    {CODE(cudaErrorNoKernelImageForDevice), BUILD_ADVICE},
    {CODE(cudaErrorPeerAccessUnsupported), "ask cudaDeviceCanAccessPeer() first."},
    {CODE(cudaErrorUnsupportedPtxVersion), BUILD_ADVICE},
    {CODE(cudaErrorInvalidResourceHandle), "look for a handle that is destroyed or another "
                                           "device's, or a timed event that was never recorded."},
    {CODE(cudaErrorDeviceUninitialized), "make a context current on this thread first."},
    {CODE(cudaErrorContextIsDestroyed), "the context has been destroyed or reset."},
    {CODE(cudaErrorInvalidSource), "the code does not link: see the linker's error log."},
    {CODE(cudaErrorFileNotFound), "check the path, and the working directory."},
    {CODE(cudaErrorSymbolNotFound), "declare it extern \"C\", or give its mangled name."},
    {CODE(cudaErrorIllegalAddress), FAULT_ADVICE},
    {CODE(cudaErrorLaunchOutOfResources),
     "the kernel did not run. Mostly its block needs more registers than an SM has: use fewer "
     "threads, or __launch_bounds__."},
    {CODE(cudaErrorLaunchTimeout),
     "a kernel did not end in time: `warpsight check` finds a deadlock; else split the kernel."},
    {CODE(cudaErrorAssert), "an assert() failed in an earlier kernel."},
    {CODE(cudaErrorIllegalInstruction), FAULT_ADVICE},
    {CODE(cudaErrorMisalignedAddress), FAULT_ADVICE},
    {CODE(cudaErrorLaunchFailure), FAULT_ADVICE},
    {CODE(cudaErrorCooperativeLaunchTooLarge), "launch no more blocks than can be resident."},
    {CODE(cudaErrorNotSupported), "this device or system does not offer that."},
    {CODE(cudaErrorStreamCaptureUnsupported), "that call is not allowed during a capture."},
    {BLAS_CODE(1, "NOT_INITIALIZED")},
    {BLAS_CODE(7, "INVALID_VALUE")},
    {BLAS_CODE(11, "MAPPING_ERROR")},
    {BLAS_CODE(14, "INTERNAL_ERROR")},
    {BLAS_CODE(15, "NOT_SUPPORTED")},
};

typedef struct {
    const Call *first;
    const CallFailure *cause; // of the first, or NULL
    uint64_t count;
} AlikeFailures;

// Of the driver's functions that have no role, those that nobody calls to see whether they fail.
static bool must_succeed(const char *name) {
    static const char *const starts[] = {
        "cuTensorMap",       "cuModuleLoad",      "cuModuleGetFunction", "cuLink",
        "cuMemMap",          "cuMemSetAccess",    "cuArrayCreate",       "cuArray3DCreate",
        "cuTexObjectCreate", "cuSurfObjectCreate"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i])) return true;
    return false;
}

// Libraries ask questions whose "no" is an error code.
static bool is_an_answer(const Call *call, const char *name) {
    Role role = role_of(name);
    if (call->result == cudaErrorNotReady || call->result == cudaErrorCudartUnloading ||
        call->result == cudaErrorPeerAccessAlreadyEnabled ||
        call->result == cudaErrorHostMemoryAlreadyRegistered)
        return true;
    if (role == ROLE_LAST_ERROR) return true; // repeats another call's error
    if (call->result == cudaErrorInvalidSymbol || must_succeed(name)) return false;
    if (role == ROLE_QUERY) return call->result < cudaErrorIllegalAddress;
    return (role == ROLE_OTHER && strstr(name, "Get")) ||
           (call->api == API_DRIVER && (role == ROLE_OTHER || role == ROLE_SETUP));
}

static void propose_api_error(Diagnosis *diagnosis, const AlikeFailures *failure) {
    Arena *arena = diagnosis->arena;
    const Call *call = failure->first;
    const char *name = profile_string(diagnosis->profile, call->name);
    const char *error = arena_printf(arena, "error %d", call->result),
               *advice = "look the error up.";
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].code != call->result) continue;
        error = errors[i].name;
        advice = errors[i].advice;
    }
    bool launch = role_of(name) == ROLE_LAUNCH && !text_starts_with(name, "cublas");
    if (launch && call->result == cudaErrorInvalidValue) advice = LAUNCH_ADVICE;
    const char *evidence =
        failure->count == 1 ? "One call returned this error."
                            : arena_printf(arena, "%s calls returned this error, from this one on.",
                                           units_count(failure->count).text);
    if (failure->cause) {
        evidence = arena_printf(arena, "%s %s: %s.", evidence,
                                failure->count == 1 ? "The cause" : "The first one's cause",
                                profile_string(diagnosis->profile, failure->cause->reason));
        advice = failure->cause->fix ? profile_string(diagnosis->profile, failure->cause->fix)
                                     : "correct the call.";
    }
    Finding finding = {.title = arena_printf(arena, "%s failed with %s", name, error),
                       .evidence = evidence,
                       .fix = arena_printf(arena, "%s %s", advice,
                                           launch ? "Check cudaGetLastError() after every launch."
                                                  : "Check what every call returns."),
                       .waste = (double)failure->count};
    rule_propose_estimate(diagnosis, &finding, UNKNOWN(Time), call);
}

typedef struct {
    uint64_t key; // see pair_key
    const CallFailure *value;
} CauseEntry;

// Reasons differ in their numbers, so it is the fix that tells one cause from another.
static bool is_same_failure(const AlikeFailures *failure, const Call *call,
                            const CallFailure *cause) {
    if (failure->first->result != call->result) return false;
    // A kernel's fault comes back from every later call: that is one cause.
    bool sticky =
        !cause && call->result >= cudaErrorIllegalAddress && call->result <= cudaErrorLaunchFailure;
    return (sticky || failure->first->name == call->name) && !failure->cause == !cause &&
           (!cause || failure->cause->fix == cause->fix);
}

static void find_api_errors(Diagnosis *diagnosis) {
    const Model *model = diagnosis->model;
    AlikeFailures failures[MOST_FINDINGS];
    size_t kinds = 0;
    CauseEntry *causes = NULL;
    arreach(cause, diagnosis->profile->failures)
        hmput(causes, pair_key(cause->pid, cause->correlation), cause);
    bool lacks_results = false;
    model_each(model, step) {
        if (step->kind != STEP_CALL) continue;
        const Call *call = step_call(model, step);
        lacks_results |= call->result == UNKNOWN(int32_t);
        if (call->result <= 0 || is_an_answer(call, call_name(model, step))) continue;
        const CallFailure *cause = hmget(causes, pair_key(call->pid, call->correlation));
        size_t i = 0;
        while (i < kinds && !is_same_failure(&failures[i], call, cause)) i++;
        if (i == MOST_FINDINGS) continue;
        if (i == kinds) failures[kinds++] = (AlikeFailures){.first = call, .cause = cause};
        failures[i].count++;
    }
    hmfree(causes);
    if (lacks_results)
        rule_lacks(
            diagnosis,
            "The file does not say what its calls returned: run the program under warpsight.");
    for (size_t i = 0; i < kinds; i++) propose_api_error(diagnosis, &failures[i]);
}

const Rule rule_api_error = {.id = "api-error",
                             .meaning = "a call or launch that failed",
                             .example = "examples/error_check.cu",
                             .run = find_api_errors,
                             .needs = NEEDS_CALLS};
