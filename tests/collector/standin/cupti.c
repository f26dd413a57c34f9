// A stand-in for the half of CUPTI that needs a GPU. The other half, which knows chips and names,
// is the real library, to which this one is linked.
//
// A variable STANDIN_<function> gives that function's result, and STANDIN_dropped the records lost.
// With STANDIN_taken_over, another profiler has the last buffers. With STANDIN_wsl the clock counts
// from boot, and with STANDIN_untimed kernels have no times. With STANDIN_stuck no flush returns.
// STANDIN_kernel_ns is what a kernel takes, and STANDIN_stray_ranges the other kernels in a pass.
#include "standin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "machine/cupti.h"

// Every record takes a slot of this size.
typedef union {
    CUpti_ActivityAPI call;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityUnifiedMemoryCounter2 managed;
} Slot;

static CUpti_CallbackFunc notify;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc read_clock;
static bool watched[2048];
static char contexts[2];
static int current;
static uint32_t correlation;
static size_t ranges_of_launch = 1;
static size_t ranges; // the kernels since the start of a pass

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *lent;
static size_t room, used;
static atomic_int queued_faults;

static int setting(const char *function) {
    char name[96];
    snprintf(name, sizeof name, "STANDIN_%s", function);
    return getenv(name) ? atoi(getenv(name)) : 0;
}

// Functions that only succeed, or fail as told. Their parameters go unread.
#define PLAIN(function)                              \
    int standin_##function(void) __asm__(#function); \
    int standin_##function(void) { return setting(#function); }
PLAIN(cuptiActivityConfigureUnifiedMemoryCounter)
PLAIN(cuptiActivityDisable)
PLAIN(cuptiActivityEnable)
PLAIN(cuptiActivityEnableCudaEventDeviceTimestamps)
PLAIN(cuptiActivityEnableDriverApi)
PLAIN(cuptiActivitySetAttribute)
PLAIN(cuptiGetContextId)
PLAIN(cuptiGetStreamIdEx)
PLAIN(cuptiProfilerGetCounterAvailability)
PLAIN(cuptiProfilerInitialize)
PLAIN(cuptiRangeProfilerCounterDataImageInitialize)
PLAIN(cuptiRangeProfilerDecodeData)
PLAIN(cuptiRangeProfilerDisable)
PLAIN(cuptiRangeProfilerEnable)
PLAIN(cuptiRangeProfilerGetCounterDataSize)
PLAIN(cuptiRangeProfilerStop)
PLAIN(cuptiSetThreadIdType)

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    (void)subscriber, (void)userdata;
    if (!setting(__func__)) notify = callback;
    return setting(__func__);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    (void)subscriber;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) watched[cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    struct timespec now;
    clock_gettime(setting("wsl") ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME, &now);
    *timestamp = read_clock ? read_clock() : now.tv_sec * 1000000000ULL + now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    return read_clock = funcTimestamp, CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId) {
    return (void)context, *deviceId = 0, CUPTI_SUCCESS;
}

// ---- Activity ----

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return setting(__func__);
}

static void deliver(void) {
    if (lent) complete(NULL, 0, lent, room, used);
    lent = NULL;
    room = used = 0;
}

static void put(Slot slot) {
    pthread_mutex_lock(&lock);
    if (used + sizeof slot > room) deliver(), request(&lent, &room, &(size_t){0});
    memcpy(lent + used, &slot, sizeof slot);
    used += sizeof slot;
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    while (setting("stuck")) pause();
    uint64_t now;
    cuptiGetTimestamp(&now);
    for (int left = atomic_exchange(&queued_faults, 0); left > 0; left--)
        put((Slot){.managed = {.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                               .counterKind =
                                   CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                               .start = now}});
    pthread_mutex_lock(&lock);
    // In place of the driver's calls, which are not recorded here.
    if (flag && !lent && !setting("taken_over")) request(&lent, &room, &(size_t){0});
    deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Slot) : buffer;
    if (next + sizeof(Slot) > buffer + validBufferSizeBytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
    (void)context, (void)streamId;
    static bool told;
    *dropped = told ? 0 : setting("dropped");
    told = true;
    return CUPTI_SUCCESS;
}

// ---- Counters: an H100 on which each reads 50 ----

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams) {
    return pParams->pChipName = "GH100", CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams) {
    __typeof__(cuptiProfilerHostInitialize) *real = dlsym(RTLD_NEXT, __func__);
    pParams->pCounterAvailabilityImage = NULL;
    return real(pParams);
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *pParams) {
    return pParams->numTotalRanges = ranges + setting("stray_ranges"), CUPTI_SUCCESS;
}

// With STANDIN_sweeps the driver runs the collector's own kernel, of which nothing tells here.
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *pParams) {
    ranges_of_launch = 1 + (pParams->replayMode == CUPTI_UserReplay && setting("sweeps"));
    return setting(__func__);
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *pParams) {
    (void)pParams;
    return ranges = 0, setting(__func__);
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
    for (size_t i = 0; i < pParams->numMetrics; i++) pParams->pMetricValues[i] = 50;
    return CUPTI_SUCCESS;
}

// ---- The program's side ----

static void tell_of_context(CUpti_CallbackId id) {
    CUpti_ResourceData data = {.context = (CUcontext)&contexts[current]};
    if (notify) notify(NULL, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

void standin_destroy_context(void) {
    tell_of_context(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

void standin_fill_fault_queue(void) {
    enum { QUEUE_LENGTH = 10, PATIENCE_MS = 200 };
    for (int waited = 0; queued_faults && waited < PATIENCE_MS; waited++) usleep(1000);
    queued_faults = QUEUE_LENGTH;
}

void standin_switch_context(void) { current = !current; }

static void call_back(CUpti_CallbackId id, const void *parameters, const char *symbol) {
    CUpti_CallbackData call = {.functionParams = parameters,
                               .functionReturnValue = &(CUresult){CUDA_SUCCESS},
                               .symbolName = symbol,
                               .context = (CUcontext)&contexts[current],
                               .correlationData = &(uint64_t){0},
                               .correlationId = ++correlation};
    cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &call.functionName);
    for (int site = CUPTI_API_ENTER; watched[id] && site <= CUPTI_API_EXIT; site++) {
        call.callbackSite = site;
        notify(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
        if (site == CUPTI_API_ENTER && id == CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain)
            tell_of_context(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
        if (symbol && site == CUPTI_API_ENTER) ranges += ranges_of_launch;
    }
}

void standin_create_context(void) { tell_of_context(CUPTI_CBID_RESOURCE_CONTEXT_CREATED); }

void standin_retain_context(void) {
    call_back(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain, NULL, NULL);
}

void standin_call(unsigned id, const void *parameters) { call_back(id, parameters, NULL); }

void standin_launch(const char *symbol, unsigned threads) {
    standin_launch_as(&(cuLaunchKernel_params){NULL, 1, 1, 1, threads, 1, 1, 0, NULL, NULL, NULL},
                      symbol);
}

void standin_launch_as(const void *parameters, const char *symbol) {
    const cuLaunchKernel_params *shape = parameters;
    uint64_t duration = setting("kernel_ns") ?: 1000;
    call_back(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, shape, symbol);
    if (setting("kernel_ns")) usleep(duration / 1000);
    if (!request) return;
    uint64_t now;
    cuptiGetTimestamp(&now);
    put((Slot){.call = {.kind = CUPTI_ACTIVITY_KIND_RUNTIME,
                        .cbid = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
                        .start = now - duration - 1000,
                        .end = now - duration - 500,
                        .threadId = (uint32_t)gettid(),
                        .correlationId = correlation}});
    put((Slot){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                          .start = setting("untimed") ? 0 : now - duration,
                          .end = setting("untimed") ? 0 : now,
                          .gridX = (int32_t)shape->gridDimX,
                          .gridY = 1,
                          .gridZ = 1,
                          .blockX = (int32_t)shape->blockDimX,
                          .blockY = 1,
                          .blockZ = 1,
                          .correlationId = correlation,
                          .name = symbol}});
}
