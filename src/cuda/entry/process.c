// The start of recording, and of the devices, in a process.
#include "cuda/entry/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/chance.h"
#include "cuda/entry/ending.h"
#include "cuda/entry/error_names.h"
#include "cuda/entry/host_races.h"
#include "cuda/entry/saving.h"
#include "cuda/entry/signals.h"
#include "cuda/entry/thread.h"
#include "device/platform.h"
#include "device/races/guards.h"
#include "hooks/hooks.h"
#include "hooks/host_clock.h"
#include "record/python_sites.h"
#include "record/settings.h"
#include "record/spool.h"

#define REPEATS_VARIABLE "WARPSIGHT_SOFT_REPEATS"
#define LOCKSTEP_VARIABLE "WARPSIGHT_SOFT_LOCKSTEP"
#define HOST_RACES_VARIABLE "WARPSIGHT_SOFT_HOST_RACES"
#define TIMING_VARIABLE "WARPSIGHT_SOFT_TIME_MODEL"

static enum { FRESH, RECORDING, RUNNING, MISCONFIGURED, FORKED } state;
static atomic_bool is_checking;
static bool records_runtime_calls, records_driver_calls;

static void gather_before_flush(void) {
    pthread_mutex_lock(&device_lock);
    saving_gather_records();
    pthread_mutex_unlock(&device_lock);
}

// The threads that ran the streams, and perhaps the lock's owner, are gone.
static void after_fork_in_child(void) {
    pthread_mutex_init(&device_lock, NULL);
    hooks.follow_call(0);
    host_clock_after_fork();
    if (state == RECORDING) return ending_watch_shortcuts();
    state = FORKED;
    guards_remove_all();
    platform.recording = platform.has_spool = platform.running = false;
}

static void start_recording(void) {
    platform.has_spool = spool_open(this_thread.caller.now, gather_before_flush);
    python_sites_start();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    if (platform.has_spool) ending_watch_shortcuts();
    platform.recording = platform.has_spool && !setting_on(SETTING_PAUSED);
    is_checking = platform.checking = setting_on(SETTING_CHECK);
    records_runtime_calls = !setting_on(SETTING_NO_RUNTIME_CALLS);
    records_driver_calls = !setting_on(SETTING_NO_DRIVER_CALLS);
    platform.records_work = !setting_on(SETTING_NO_GPU_WORK);
    platform.serial_kernels = setting_on(SETTING_SERIAL_KERNELS);
    platform.records_managed =
        platform.has_spool && !platform.checking && !setting_on(SETTING_NO_MANAGED);
    platform.launches_per_kernel = setting_number(SETTING_LAUNCHES_PER_KERNEL, 0);
    platform.replayed_blocks = (uint64_t)setting_number(SETTING_REPLAYED_BLOCKS, 0);
    platform.estimates_each_launch = setting_on(SETTING_ESTIMATE_EACH);
    if (setting_on(SETTING_SCHEDULE))
        platform.schedule = chance_seed_for((uint64_t)setting_number(SETTING_SCHEDULE, 0), 0);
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
        if (end == list || card < 0 || card >= platform.device_count || listed >> card & 1) break;
        listed |= UINT64_C(1) << card;
        platform.cards[count++] = (int)card;
    }
    if (count) platform.device_count = count;
    for (int device = count; device < platform.device_count; device++)
        platform.cards[device] = device;
}

// For a variable with two values, of which `usual` is the default. Any third counts as `other`.
static bool environment_keeps(const char *variable, const char *usual, const char *other) {
    const char *choice = getenv(variable);
    if (!choice || !*choice || strcmp(choice, usual) == 0) return true;
    if (strcmp(choice, other) != 0)
        spool_notice(NOTICE_WARNING, "%s is '%s', and not '%s' or '%s', so it is taken as '%s'.",
                     variable, choice, usual, other, other);
    return false;
}

static void start_devices(void) {
    Error error;
    if (!model_from_environment(&platform.model, &platform.device_count, &error)) {
        spool_notice(NOTICE_ERROR, "%s", error.message);
        state = MISCONFIGURED;
        return;
    }
    choose_visible_devices();
    platform.skips_repeats = environment_keeps(REPEATS_VARIABLE, "skip", "run");
    platform.warp_by_warp = !environment_keeps(LOCKSTEP_VARIABLE, "on", "off");
    platform.untimed = !environment_keeps(TIMING_VARIABLE, "on", "off");
    for (int device = 0; device < platform.device_count; device++) {
        context_new(device);
        device_record(device);
    }
    spool_put(&(Watch){.kind = WATCH_CLOCK_READS});
    if (platform.records_managed) spool_put(&(Watch){.kind = WATCH_MANAGED});
    if (platform.has_spool) signals_install();
    if (platform.checking) host_races_start(environment_keeps(HOST_RACES_VARIABLE, "on", "off"));
    platform.host_may_see = host_clock_expose;
    platform.error_name = cudaGetErrorName, platform.error_text = cudaGetErrorString;
    if (!setting_on(SETTING_REAL_CLOCK)) this_thread.caller.now = host_clock_show();
    state = RUNNING;
    platform.running = true;
}

void process_enter_to_record(void) {
    this_thread.inside = true;
    this_thread.caller.now = host_clock_enter(this_thread.call.return_address);
    pthread_mutex_lock(&device_lock);
    if (state == FRESH) start_recording();
}

Status process_enter(void) {
    process_enter_to_record();
    if (state == RECORDING) start_devices();
    return state == RUNNING  ? STATUS_OK
           : state == FORKED ? FAILED(cudaErrorInitializationError)
                             : FAILED(cudaErrorNoDevice);
}

void process_leave(void) {
    bool simulating = !tasks_are_all_done();
    pthread_mutex_unlock(&device_lock);
    host_clock_leave(this_thread.caller.now, simulating);
    this_thread.inside = false;
}

bool process_is_checking(void) { return is_checking; }

bool process_records_calls(bool of_driver) {
    return of_driver ? records_driver_calls : records_runtime_calls;
}

void process_set_recording(bool on) {
    platform.recording = (on || platform.checking) && platform.has_spool;
}
