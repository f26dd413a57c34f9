// The runtime's start in a process, and cudaProfilerStart and cudaProfilerStop.
#include "cuda/entry/process.h"

#include <stdlib.h>

#include "base/units.h"
#include "cuda/entry/ending.h"
#include "cuda/entry/signals.h"
#include "device/objects/context.h"
#include "hooks/hooks.h"
#include "record/settings.h"
#include "record/spool.h"

Runtime runtime;
pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;

static enum { FRESH, RECORDING, RUNNING, MISCONFIGURED, FORKED } state;

static void drain(void) {
    pthread_mutex_lock(&runtime_lock);
    ending_gather_records();
    pthread_mutex_unlock(&runtime_lock);
}

// The threads that ran the streams, and perhaps the lock's owner, are gone.
static void after_fork_in_child(void) {
    pthread_mutex_init(&runtime_lock, NULL);
    hooks.follow_call(0);
    if (state == RECORDING) return ending_watch_shortcuts();
    state = FORKED;
    runtime.recording = runtime.has_spool = runtime.running = false;
}

static void start_recording(void) {
    runtime.has_spool = spool_open(units_now_ns(), drain);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    hooks.ignore_clock_reads_from(&runtime);
    if (runtime.has_spool) ending_watch_shortcuts();
    runtime.recording = runtime.has_spool && !setting_on(SETTING_PAUSED);
    runtime.checking = setting_on(SETTING_CHECK);
    runtime.records_calls = !setting_on(SETTING_NO_RUNTIME_CALLS);
    runtime.records_work = !setting_on(SETTING_NO_GPU_WORK);
    runtime.records_managed =
        runtime.has_spool && !runtime.checking && !setting_on(SETTING_NO_MANAGED);
    runtime.launches_per_kernel = setting_number(SETTING_LAUNCHES_PER_KERNEL, 0);
    state = RECORDING;
}

// As CUDA does, this reads the list up to the first entry that names no device. A list that names
// none is about the machine's GPUs: hiding those is one way to come to the software device.
static void choose_visible_devices(void) {
    int count = 0;
    uint64_t listed = 0;
    char *end;
    for (const char *list = getenv("CUDA_VISIBLE_DEVICES"); list;
         list = *end == ',' ? end + 1 : NULL) {
        long card = strtol(list, &end, 10);
        if (end == list || card < 0 || card >= runtime.device_count || listed >> card & 1) break;
        listed |= UINT64_C(1) << card;
        runtime.cards[count++] = (int)card;
    }
    if (count) runtime.device_count = count;
    for (int device = count; device < runtime.device_count; device++)
        runtime.cards[device] = device;
}

static void start_devices(void) {
    Error error;
    if (!model_from_environment(&runtime.model, &runtime.device_count, &error)) {
        spool_notice(NOTICE_ERROR, "%s", error.message);
        state = MISCONFIGURED;
        return;
    }
    choose_visible_devices();
    contexts_create();
    spool_put(&(Watch){.kind = WATCH_CLOCK_READS});
    if (runtime.records_managed) spool_put(&(Watch){.kind = WATCH_MANAGED});
    if (runtime.has_spool) signals_install();
    state = RUNNING;
    runtime.running = true;
}

void process_enter_to_record(void) {
    this_thread.inside = true;
    pthread_mutex_lock(&runtime_lock);
    if (state == FRESH) start_recording();
}

cudaError_t process_enter(void) {
    process_enter_to_record();
    if (state == RECORDING) start_devices();
    return state == RUNNING  ? cudaSuccess
           : state == FORKED ? cudaErrorInitializationError
                             : cudaErrorNoDevice;
}

void process_leave(void) {
    pthread_mutex_unlock(&runtime_lock);
    this_thread.inside = false;
}

static cudaError_t set_recording(bool on) {
    runtime.recording = on && runtime.has_spool;
    return cudaSuccess;
}

API(cudaProfilerStart, (void), set_recording(true));
API(cudaProfilerStop, (void), set_recording(runtime.checking));

// The newest versions whose interface this library has.
QUERY_API(cudaDriverGetVersion, (int *version), PUT(version, 13000));
QUERY_API(cudaRuntimeGetVersion, (int *version), PUT(version, 13000));
CUDA12_ENTRY_POINT(cudaRuntimeGetVersion, cudaRuntimeGetVersion, 0, (int *version),
                   PUT(version, 12060));
