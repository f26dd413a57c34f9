// CUPTI's checkpoints, and what would make one unsafe.
#include "collector/kernels/checkpoint.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "collector/contexts.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/first_use.h"
#include "collector/own_work.h"
#include "collector/watchers.h"
#include "record/spool.h"

enum { PATIENCE_SECONDS = 2 };

static CUptiResult (*save)(Checkpoint *), (*restore)(Checkpoint *), (*release)(Checkpoint *);
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER; // calls read, and checkpoints write
static unsigned held;
static atomic_int open_captures;
static atomic_bool shares_memory;

static void on_memory_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite == CUPTI_API_ENTER)
        pthread_rwlock_rdlock(&gate);
    else
        pthread_rwlock_unlock(&gate);
}

// A capture that fails at its end is over too.
static void on_capture_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (call->callbackSite != CUPTI_API_EXIT) return;
    CUresult result = *(CUresult *)call->functionReturnValue;
    if (strstr(call->functionName, "Begin"))
        open_captures += result == CUDA_SUCCESS;
    else if (open_captures && (!result || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED))
        open_captures--;
}

static void on_sharing_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id, (void)call;
    shares_memory = true;
}

void checkpoints_start(void) {
    static Watcher calls = {.calls = "cuMem cuArray cuModule cuLibrary cuStreamWrite cuStreamBatch "
                                     "cuStreamBeginCapture cuLaunchHostFunc cuStreamAddCallback",
                            on_memory_call};
    static Watcher captures = {.calls = "cuStreamBeginCapture cuStreamEndCapture", on_capture_call};
    static Watcher sharing = {.calls = "cuIpcOpenMem cuIpcGetMem cuMemImport cuMemExport "
                                       "cuMemPoolImport cuMemPoolExport cuImportExternalMemory "
                                       "cuGraphicsMap",
                              on_sharing_call};
    // The gate closes behind a capture's start only once that is counted.
    watcher_add(&captures);
    watcher_add(&sharing);
    watcher_add(&calls);
}

static bool load_checkpoint_library(void) {
    static bool tried;
    void *library = tried ? NULL : cupti_open_companion("libcheckpoint.so");
    tried = true;
    if (!library) return release;
    save = dlsym(library, "cuptiCheckpointSave");
    restore = dlsym(library, "cuptiCheckpointRestore");
    release = save && restore ? dlsym(library, "cuptiCheckpointFree") : NULL;
    return release;
}

// ---- The driver prints for a kernel through `stdout`, on the thread that waits for it ----

static FILE *real_output;
static _Thread_local bool is_muted;

static ssize_t write_unless_muted(void *unused, const char *text, size_t size) {
    (void)unused;
    return (ssize_t)(is_muted ? size : fwrite(text, 1, size, real_output));
}

static void mute_this_thread(bool muted) {
    static FILE *filter; // never closed, as another thread may be using it
    if (!filter) {
        filter = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_unless_muted});
        if (!filter) return;
        setvbuf(filter, NULL, _IONBF, 0);
    }
    if (muted) real_output = stdout;
    stdout = muted ? filter : real_output;
    is_muted = muted;
}

// Saving to the host would make each restoring take seconds.
static const char *obstacle_to_saving(void) {
    size_t free_bytes = 0, all_bytes = 0;
    if (open_captures) return "a stream is being captured";
    if (shares_memory) return "the program shares memory with another";
    if (contexts_count() > 1) return "the program has several contexts";
    if (driver.cuCtxSynchronize() != CUDA_SUCCESS) return "a kernel has failed";
    driver.cuMemGetInfo(&free_bytes, &all_bytes);
    return free_bytes < all_bytes / 2 ? "over half of the GPU's memory is in use" : NULL;
}

bool checkpoint_save(Checkpoint *checkpoint, const KernelLaunch *launch, const char **obstacle) {
    *checkpoint = (Checkpoint){.size = sizeof *checkpoint, .context = launch->context};
    if (!driver_can_analyse()) return *obstacle = "the driver is too old", false;
    if (!load_checkpoint_library()) return *obstacle = "CUPTI lacks its libcheckpoint.so", false;
    cache_sweep_load(launch->context, (CUdevice)launch->sample.device);
    if (launch->function && !first_use_prepare(launch))
        return *obstacle = "the kernel launches others", false;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (!held && pthread_rwlock_timedwrlock(&gate, &deadline))
        return *obstacle = "another thread stays in a call for memory", false;
    own_work_note(launch->sample.correlation, OWN_COPIES_AND_WAITS);
    *obstacle = obstacle_to_saving();
    if (!*obstacle && save(checkpoint)) *obstacle = "CUPTI cannot save the program's memory";
    if (*obstacle && !held) pthread_rwlock_unlock(&gate);
    if (!*obstacle && !held++) mute_this_thread(true);
    return !*obstacle;
}

void checkpoint_restore(Checkpoint *checkpoint) {
    // After a kernel's fault, which the program is about to meet, there is nothing to restore.
    CUptiResult result = driver.cuCtxSynchronize() ? CUPTI_SUCCESS : restore(checkpoint);
    if (result)
        spool_notice(NOTICE_ERROR,
                     "CUPTI could not restore the program's memory after a replay (%s), so its "
                     "results may be wrong. Use --counters replay.",
                     cupti_result_name(result));
}

void checkpoint_free(Checkpoint *checkpoint) {
    release(checkpoint);
    if (--held) return;
    mute_this_thread(false);
    pthread_rwlock_unlock(&gate);
}
