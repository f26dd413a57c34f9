// Decides which calls have their stack taken. This runs in every call, so most leave at once.
#include "collector/call_sites.h"

#include <execinfo.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "collector/script_samples.h"
#include "collector/tracing.h"
#include "collector/watchers.h"
#include "record/call_stack.h"
#include "record/python_sites.h"
#include "record/spool.h"

enum { TALLIES_LOG = 14 };
// A callback costs a launch a few percent. So after this many calls in a row with no stack taken, a
// function goes unwatched until the next drain, or the next new kernel.
enum { CALLS_BEFORE_REST = 512 };

static CUpti_SubscriberHandle subscription;
// By runtime function.
static _Atomic uint32_t passed_over[CUPTI_RUNTIME_TRACE_CBID_SIZE];
// A script's stacks call the driver directly, beside the runtime.
static bool in_script, watches_driver;
static _Atomic uint32_t driver_passed_over;

static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *call);
// Those that a finding may point to.
static Watcher driver_calls = {
    .calls = "cuLaunch cuGraphLaunch cuMemcpy cuMemAlloc cuMemFree cuModuleLoad cuCtxSynchronize "
             "cuEventSynchronize cuStreamSynchronize",
    on_driver_call};

void call_sites_start(CUpti_SubscriberHandle subscriber, bool driver_too) {
    // Loads the unwinder now, outside any call that is timed.
    void *frame;
    backtrace(&frame, 1);
    in_script = python_sites_start();
    if (in_script) script_samples_start();
    watches_driver = driver_too;
    subscription = subscriber;
    cupti.cuptiEnableDomain(true, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    if (driver_too) watcher_add(&driver_calls);
}

void call_sites_wake(void) {
    if (in_script && watches_driver && atomic_exchange(&driver_passed_over, 0) >= CALLS_BEFORE_REST)
        watcher_switch(&driver_calls, true);
    for (CUpti_CallbackId id = 0; id < COUNT_OF(passed_over); id++) {
        if (passed_over[id] < CALLS_BEFORE_REST) continue;
        passed_over[id] = 0;
        cupti.cuptiEnableCallback(true, subscription, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
}

static void rest_driver_if_passed_over(bool wanted) {
    if (wanted)
        driver_passed_over = 0;
    else if (in_script && ++driver_passed_over >= CALLS_BEFORE_REST)
        watcher_switch(&driver_calls, false);
}

static void rest_function_if_passed_over(CUpti_CallbackId id, bool wanted) {
    if (id >= COUNT_OF(passed_over)) return;
    if (wanted)
        passed_over[id] = 0;
    else if (++passed_over[id] >= CALLS_BEFORE_REST)
        cupti.cuptiEnableCallback(false, subscription, CUPTI_CB_DOMAIN_RUNTIME_API, id);
}

// How many calls like this one came before: of its function, with its kernel and its outcome. Kinds
// that share a tally, and threads that race for one, only shift which calls are sampled.
static uint64_t count_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    static _Atomic uint64_t tallies[1 << TALLIES_LOG];
    bool failed = call->functionReturnValue && *(const int *)call->functionReturnValue;
    uint64_t kind = (uintptr_t)call->symbolName + 2 * (uint64_t)id + failed;
    // A script launches one kernel from many lines, which the kernel before it tells apart.
    static _Thread_local uint64_t kernel_before;
    if (in_script) kind += kernel_before * 31;
    if (call->symbolName) kernel_before = (uintptr_t)call->symbolName;
    _Atomic uint64_t *tally = &tallies[kind * 0x9E3779B97F4A7C15U >> (64 - TALLIES_LOG)];
    uint64_t before = atomic_load_explicit(tally, memory_order_relaxed);
    atomic_store_explicit(tally, before + 1, memory_order_relaxed);
    return before;
}

// A script's line costs many launches' time, so its steady steps must go nearly free of them.
static bool script_line_wanted(uint64_t ordinal) {
    bool is_power_of_4 = !(ordinal & (ordinal - 1)) && (ordinal & 0x5555555555555555U);
    return ordinal < 3 || is_power_of_4;
}

static void sample_call_stack(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const CUpti_CallbackData *call) {
    if (call->callbackSite != CUPTI_API_EXIT || !tracing_is_running()) return;
    // A runtime call has the correlation of the driver's calls inside it.
    static _Thread_local uint32_t latest;
    bool is_new = !in_script || call->correlationId != latest;
    latest = call->correlationId;
    bool wanted =
        is_new && (in_script ? script_line_wanted : call_stack_wanted)(count_call(id, call));
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        rest_function_if_passed_over(id, wanted);
    else
        rest_driver_if_passed_over(wanted);
    if (!wanted) return;
    Time start = cupti_now();
    if (!python_sites_record(call->correlationId)) call_stack_record(call->correlationId);
    tracing_put_overhead(OVERHEAD_PROFILER, start, call->correlationId);
}

static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    sample_call_stack(CUPTI_CB_DOMAIN_DRIVER_API, id, call);
}

void call_sites_on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    // Under the runtime, the driver's calls would only show the same stacks again.
    if (!in_script) watcher_switch(&driver_calls, false);
    sample_call_stack(CUPTI_CB_DOMAIN_RUNTIME_API, id, call);
}
