// CUPTI's activity tracing: which kinds are on, and the buffers that carry them.
#include "collector/tracing.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/memory.h"
#include "collector/activity.h"
#include "collector/buffers.h"
#include "collector/flush.h"
#include "record/settings.h"
#include "record/spool.h"

static atomic_bool running, managed_ready, has_gaps, taken_over;

static CUptiResult switch_activity_kind(CUpti_ActivityKind kind, bool on) {
    return (on ? cupti.cuptiActivityEnable : cupti.cuptiActivityDisable)(kind);
}

static bool is_in_the_summary(CUpti_ActivityKind kind) {
    return kind == CUPTI_ACTIVITY_KIND_MEMCPY || kind == CUPTI_ACTIVITY_KIND_MEMSET ||
           kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
}

static CUpti_ActivityKind kind_of_kernel_records(void) {
    return setting_on(SETTING_SERIAL_KERNELS) ? CUPTI_ACTIVITY_KIND_KERNEL
                                              : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
}

// The kinds that cudaProfilerStart and cudaProfilerStop switch.
static CUptiResult switch_activity_kinds(bool on) {
    bool work = !setting_on(SETTING_NO_GPU_WORK);
    const struct {
        CUpti_ActivityKind kind;
        bool wanted;
    } kinds[] = {
        {kind_of_kernel_records(), work},
        {CUPTI_ACTIVITY_KIND_MEMCPY, work},
        {CUPTI_ACTIVITY_KIND_MEMCPY2, work},
        {CUPTI_ACTIVITY_KIND_MEMSET, work},
        {CUPTI_ACTIVITY_KIND_RUNTIME, !setting_on(SETTING_NO_RUNTIME_CALLS)},
        {CUPTI_ACTIVITY_KIND_DRIVER, !setting_on(SETTING_NO_DRIVER_CALLS)},
        {CUPTI_ACTIVITY_KIND_MEMORY2, true},
        {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, true},
        {CUPTI_ACTIVITY_KIND_CUDA_EVENT, true},
        {CUPTI_ACTIVITY_KIND_MARKER, true},
        {CUPTI_ACTIVITY_KIND_OVERHEAD, true},
        {CUPTI_ACTIVITY_KIND_JIT, true},
        {CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, managed_ready},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        CUptiResult result =
            kinds[i].wanted ? switch_activity_kind(kinds[i].kind, on) : CUPTI_SUCCESS;
        // A profile can do without any kind but the first.
        if (result && i == 0) return result;
        if (!result || !on) continue;
        if (is_in_the_summary(kinds[i].kind)) has_gaps = true;
        spool_notice(NOTICE_WARNING, "CUPTI gives no activity records of kind %d here (%s).",
                     kinds[i].kind, cupti_result_name(result));
    }
    // The runtime makes this call before each launch, and only when it is being traced.
    cupti.cuptiActivityEnableDriverApi(CUPTI_DRIVER_TRACE_CBID_cuKernelGetName, false);
    return CUPTI_SUCCESS;
}

CUptiResult tracing_start(void) {
    cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    // CUPTI 12.8 has events stamped on the device by default, which makes streams wait for each
    // other; earlier ones lack the function.
    CUptiResult (*stamp_events)(uint8_t) =
        dlsym(cupti.library, "cuptiActivityEnableCudaEventDeviceTimestamps");
    if (stamp_events) stamp_events(false);
    if (setting_on(SETTING_LATENCIES)) cupti.cuptiActivityEnableLatencyTimestamps(true);
    CUptiResult result = buffers_register();
    // These describe things that outlive a pause.
    static const CUpti_ActivityKind always[] = {
        CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM, CUPTI_ACTIVITY_KIND_NAME};
    for (size_t i = 0; i < COUNT_OF(always) && !result; i++)
        result = switch_activity_kind(always[i], true);
    running = !setting_on(SETTING_PAUSED);
    return result || !running ? result : switch_activity_kinds(true);
}

void tracing_set_running(bool now_running) {
    if (atomic_exchange(&running, now_running) == now_running) return;
    debug_log(DEBUG_COLLECTOR, "tracing %s", now_running ? "resumed" : "paused");
    switch_activity_kinds(now_running);
}

void tracing_pause_kernels(bool now_paused) {
    static bool paused;
    if (paused != now_paused && running && !setting_on(SETTING_NO_GPU_WORK))
        switch_activity_kind(kind_of_kernel_records(), !now_paused);
    paused = now_paused;
}

bool tracing_is_running(void) { return running; }

void tracing_put_overhead(OverheadKind kind, Time start, uint32_t correlation) {
    spool_put(&(Overhead){.start = start,
                          .end = cupti_now(),
                          .thread = (uint32_t)gettid(),
                          .correlation = correlation,
                          .kind = kind});
}

void tracing_add_managed(void) {
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    if (setting_on(SETTING_NO_MANAGED) || atomic_flag_test_and_set(&tried)) return;
    static const ManagedKind kinds[] = {MANAGED_HTOD, MANAGED_DTOH, MANAGED_CPU_FAULT,
                                        MANAGED_GPU_FAULT, MANAGED_DTOD};
    CUpti_ActivityUnifiedMemoryCounterConfig counters[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
            .kind = (CUpti_ActivityUnifiedMemoryCounterKind)kinds[i],
            .enable = true};
    CUptiResult result =
        cupti.cuptiActivityConfigureUnifiedMemoryCounter(counters, COUNT_OF(kinds));
    if (!result && running)
        result = switch_activity_kind(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, true);
    managed_ready = !result;
    if (!result) spool_put(&(Watch){.kind = WATCH_MANAGED});
    if (result)
        spool_notice(NOTICE_NOTE,
                     "Page faults and migrations of managed memory cannot be traced on this "
                     "machine (%s). --backend soft counts the pages that would migrate.",
                     cupti_result_name(result));
}

void tracing_drain(void) {
    flush_finished_buffers();
    buffers_peek();
}

void tracing_salvage(void) {
    buffers_peek();
    poll(NULL, 0, 1); // for records that are being written
    buffers_peek();
}

// Makes one call, and sees whether its record still comes here.
static bool buffers_were_taken_over(void) {
    activity_ignore_this_thread();
    unsigned before = buffers_returned();
    int devices;
    bool called = !switch_activity_kind(CUPTI_ACTIVITY_KIND_DRIVER, true) &&
                  !driver.cuDeviceGetCount(&devices);
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (!running || setting_on(SETTING_NO_DRIVER_CALLS))
        switch_activity_kind(CUPTI_ACTIVITY_KIND_DRIVER, false);
    return called && buffers_returned() == before;
}

void tracing_flush(void) {
    debug_log(DEBUG_COLLECTOR, "flushing every buffer");
    flush_lock();
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    bool goes_elsewhere = buffers_were_taken_over();
    flush_unlock();
    if (goes_elsewhere && !atomic_exchange(&taken_over, true))
        spool_notice(NOTICE_WARNING,
                     "Another profiler inside the program (torch.profiler, say) took CUPTI's "
                     "records over, so what ran after it started is missing. Turn it off, or give "
                     "its trace to warpsight -i.");
    unsigned untimed = activity_take_untimed();
    if (untimed)
        spool_notice(
            NOTICE_WARNING,
            "CUPTI gave no times for %u kernels or copies, which are left out. It does so "
            "for work that failed or had not finished: call cudaDeviceSynchronize() before "
            "the program ends, and check the result.",
            untimed);
}

bool tracing_is_whole(void) { return !has_gaps && !taken_over; }
