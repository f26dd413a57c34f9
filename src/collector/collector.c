// The injected library's entry points, its one CUPTI subscription, and its end.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/memory.h"
#include "collector/call_sites.h"
#include "collector/contexts.h"
#include "collector/host_buffers.h"
#include "collector/kernels/analysis.h"
#include "collector/managed_queue.h"
#include "collector/parent_kernels.h"
#include "collector/rescue.h"
#include "collector/sensors.h"
#include "collector/timed_waits.h"
#include "collector/tracing.h"
#include "collector/watchers.h"
#include "record/settings.h"
#include "record/spool.h"

#define EXPORTED __attribute__((visibility("default")))

static atomic_bool active;
static pid_t owner;
static CUpti_SubscriberHandle subscriber;

static _Thread_local CUcontext created_context;
static Time driver_began;

static void on_module(const CUpti_ModuleResourceData *module) {
    Elf cubin;
    if (!elf_open(&cubin, (Bytes){(const void *)module->pCubin, module->cubinSize}, &(Error){0}))
        return;
    parent_kernels_on_module(&cubin);
    analysis_on_module(&cubin);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        Time start = cupti_now();
        created_context = resource->context;
        contexts_add(resource->context);
        tracing_add_managed();
        tracing_put_overhead(OVERHEAD_PROFILER, start, 0);
    } else if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
        // Starting the driver is the first part of creating a context.
        if (driver_began && tracing_is_running())
            tracing_put_overhead(OVERHEAD_CONTEXT, driver_began, 0);
        driver_began = 0;
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        on_module(resource->resourceDescriptor);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        analysis_release(resource->context);
        contexts_remove(resource->context);
    }
}

static void on_context_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite == CUPTI_API_ENTER) {
        created_context = NULL;
        *call->correlationData = (uint64_t)cupti_now();
    } else if (created_context) {
        if (tracing_is_running())
            tracing_put_overhead(OVERHEAD_CONTEXT, (Time)*call->correlationData,
                                 call->correlationId);
        analysis_add_context(created_context);
    }
}

static void on_new_kernel(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite == CUPTI_API_EXIT) call_sites_wake();
}

static void on_profiler_start(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite == CUPTI_API_EXIT) tracing_set_running(true);
}

static void on_profiler_stop(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite == CUPTI_API_ENTER) tracing_set_running(false);
}

// The collector's own launches and loads come to its callback too.
static _Thread_local bool inside;

static void as_own_work(void (*work)(void)) {
    bool was_inside = inside;
    inside = true;
    work();
    inside = was_inside;
}

static void release_all_analysis(void) { analysis_release(NULL); }

static void CUPTIAPI on_cupti_callback(void *unused, CUpti_CallbackDomain domain,
                                       CUpti_CallbackId id, const void *data) {
    (void)unused;
    if (inside && domain == CUPTI_CB_DOMAIN_DRIVER_API) return;
    bool was_inside = inside;
    inside = true;
    int saved = errno;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) on_resource(id, data);
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) watchers_notify(id, data);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) call_sites_on_runtime_call(id, data);
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        const CUpti_StateData *state = data;
        spool_notice(NOTICE_ERROR, "CUPTI gave up tracing (%s): %s",
                     cupti_result_name(state->notification.result),
                     state->notification.message ? state->notification.message : "no reason given");
    }
    inside = was_inside;
    errno = saved;
}

static void enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    cupti.cuptiEnableCallback(true, subscriber, domain, id);
}

static const char *loaded_cupti_path(void) {
    Dl_info library = {0};
    dladdr(cupti.cuptiSubscribe, &library);
    return library.dli_fname;
}

static bool explain_tracing_failure(CUptiResult result, Error *error) {
    if (cupti_obstacle(result))
        return error_set(error, "CUPTI cannot trace here (%s). %s.", cupti_result_name(result),
                         cupti_obstacle(result));
    int version = 0;
    driver.cuDriverGetVersion(&version);
    return error_set(
        error,
        "CUPTI cannot trace here (%s). %s may not match the driver, which is for CUDA "
        "%d.%d: update the driver, or name that version's libcupti.so in " CUPTI_VARIABLE ".",
        cupti_result_name(result), loaded_cupti_path(), version / 1000, version % 1000 / 10);
}

static void watch_driver_calls(const Hooks *preloaded) {
    static Watcher always[] = {
        {.calls = "cuDevicePrimaryCtxRetain cuCtxCreate", on_context_call},
        {.calls = "cuLibraryGetKernel$ cuModuleGetFunction$", on_new_kernel},
        {.calls = "cuProfilerStart", on_profiler_start},
        {.calls = "cuProfilerStop", on_profiler_stop},
    };
    watchers_start(subscriber);
    for (size_t i = 0; i < COUNT_OF(always); i++) watcher_add(&always[i]);
    enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    bool reads_counters = analysis_start();
    // These only serve findings.
    if (setting_on(SETTING_CALL_SITES)) {
        if (preloaded) timed_waits_start(preloaded);
        host_buffers_start();
        call_sites_start(subscriber, !reads_counters);
    }
    if (!setting_on(SETTING_NO_MANAGED)) managed_queue_watch();
    analysis_watch_launches();
}

static bool attach_to_cupti(const Hooks *preloaded, Error *error) {
    if (!driver_library_open_for_profiling(error) || !cupti_load(error)) return false;
    debug_log(DEBUG_COLLECTOR, "loaded %s", loaded_cupti_path());
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_cupti_callback, NULL);
    if (!result) result = cupti_use_wall_clock();
    if (!result) result = tracing_start();
    if (result) return explain_tracing_failure(result, error);
    enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    enable_callback(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    watch_driver_calls(preloaded);
    return true;
}

static void drain_records(void) {
    if (!active) return;
    tracing_drain();
    as_own_work(analysis_flush);
    timed_waits_record();
    call_sites_wake();
    sensors_read();
}

static void save_what_is_left(void) {
    if (active) {
        as_own_work(analysis_flush);
        timed_waits_record();
        tracing_flush();
    }
    spool_flush();
}

// In a program that hangs, a call that waits for the GPU may hold CUPTI's locks.
static void save_before_dying(void) {
    if (active) tracing_salvage();
    spool_flush();
    save_what_is_left();
}

static void save_queued_work_too(void) {
    if (active) {
        sensors_read();
        contexts_wait();
    }
    save_what_is_left();
}

static void finish_collecting(void) {
    if (getpid() != owner) return;
    Time end = cupti_now();
    managed_queue_stop();
    if (active) as_own_work(release_all_analysis);
    save_queued_work_too();
    active = false;
    if (tracing_is_whole()) spool_close(end);
}

// Before _exit or exec. It undoes nothing, as an exec may fail.
static void finish_collecting_abruptly(bool for_good) {
    (void)for_good;
    Time end = cupti_now();
    bool saved = !active || rescue_run(save_queued_work_too, (CONTEXTS_WAIT_SECONDS + 2) * 1000);
    if (saved && tracing_is_whole()) spool_end(end);
}

static void start_collecting(void) {
    Time begin = cupti_now();
    if (!spool_open(begin, drain_records)) return;
    owner = getpid();
    const Hooks *preloaded = dlsym(RTLD_DEFAULT, HOOKS_SYMBOL);
    Error error;
    active = attach_to_cupti(preloaded, &error);
    debug_log(DEBUG_COLLECTOR, "%s",
              !active                ? error.message
              : tracing_is_running() ? "tracing started"
                                     : "tracing started, paused");
    if (active)
        rescue_install(save_before_dying);
    else
        spool_notice(NOTICE_ERROR, "%s The program runs on, without a profile.", error.message);
    atexit(finish_collecting);
    if (preloaded) preloaded->watch_endings(finish_collecting_abruptly, spool_resume);
    tracing_put_overhead(OVERHEAD_PROFILER, begin, 0);
}

static void start_collecting_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    pthread_once(&once, start_collecting);
    errno = saved;
}

// The driver calls it inside cuInit, in the library that CUDA_INJECTION64_PATH names.
EXPORTED int InitializeInjection(void) {
    start_collecting_once();
    driver_began = cupti_now();
    return true;
}

// NVTX calls it on its first use, which may come before CUDA's, in the library that
// NVTX_INJECTION64_PATH names.
EXPORTED int InitializeInjectionNvtx2(void *get_export_table) {
    start_collecting_once();
    int (*forward)(void *) = active ? dlsym(cupti.library, "InitializeInjectionNvtx2") : NULL;
    if (!forward) return false;
    // Tells the launcher that ranges will follow (see Profile.totals_only).
    spool_put(&(Label){.kind = LABEL_THREAD});
    return forward(get_export_table);
}
