// Chooses between a checkpoint of CUPTI's and a snapshot, and knows what would make one unsafe.
#include "collector/kernels/checkpoint.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "collector/contexts.h"
#include "collector/kernels/allocations.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/first_use.h"
#include "collector/own_work.h"
#include "collector/watchers.h"
#include "record/spool.h"

enum { PATIENCE_SECONDS = 2 };

static CUptiResult (*save)(CuptiCheckpoint *), (*restore)(CuptiCheckpoint *),
    (*release)(CuptiCheckpoint *);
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
    // The gate closes behind an allocation or a capture's start only once that is noted.
    allocations_start();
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

// CUPTI would save to the host what the device has no room for, and each restoring would take
// seconds.
static const char *obstacle_to_saving_whole(void) {
    size_t free_bytes = 0, all_bytes = 0;
    if (shares_memory) return "the program shares memory with another";
    if (contexts_count() > 1) return "the program has several contexts";
    driver.cuMemGetInfo(&free_bytes, &all_bytes);
    if (free_bytes < all_bytes / 2) return "over half of the GPU's memory is in use";
    return load_checkpoint_library() ? NULL : "CUPTI lacks its libcheckpoint.so";
}

// Returns the obstacle, if there is one.
static const char *save_behind_gate(Checkpoint *checkpoint, const GraphStep *steps, size_t count) {
    if (open_captures) return "a stream is being captured";
    if (driver.cuCtxSynchronize() != CUDA_SUCCESS) return "a kernel has failed";
    const char *obstacle = obstacle_to_saving_whole();
    SnapshotTerms terms = {.is_only_way = obstacle,
                           .is_alone = !shares_memory && contexts_count() == 1};
    if (snapshot_take(&checkpoint->snapshot, steps, count, terms)) return NULL;
    if (obstacle) return obstacle;
    return save(&checkpoint->whole) ? "CUPTI cannot save the program's memory" : NULL;
}

bool checkpoint_save_steps(Checkpoint *checkpoint, const GraphStep *steps, size_t count,
                           const char **obstacle) {
    const KernelLaunch *first = &steps->launch;
    *checkpoint =
        (Checkpoint){.whole = {.size = sizeof checkpoint->whole, .context = first->context}};
    if (!driver_can_analyse()) return *obstacle = "the driver is too old", false;
    cache_sweep_load(first);
    for (size_t i = 0; i < count; i++)
        if (steps[i].launch.function && !first_use_prepare(&steps[i].launch))
            return *obstacle = "a kernel launches others", false;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (!held && pthread_rwlock_timedwrlock(&gate, &deadline))
        return *obstacle = "another thread stays in a call for memory", false;
    own_work_note(first->sample.correlation, OWN_COPIES_AND_WAITS);
    *obstacle = save_behind_gate(checkpoint, steps, count);
    if (*obstacle && !held) pthread_rwlock_unlock(&gate);
    if (!*obstacle && !held++) mute_this_thread(true);
    return !*obstacle;
}

bool checkpoint_save(Checkpoint *checkpoint, const KernelLaunch *launch, const char **obstacle) {
    GraphStep step = {.type = CU_GRAPH_NODE_TYPE_KERNEL, .launch = *launch, .can_be_made = true};
    return checkpoint_save_steps(checkpoint, &step, 1, obstacle);
}

void checkpoint_restore(Checkpoint *checkpoint) {
    // After a kernel's fault, which the program is about to meet, there is nothing to restore.
    if (driver.cuCtxSynchronize()) return;
    if (checkpoint->snapshot.copy ? !snapshot_restore(&checkpoint->snapshot)
                                  : restore(&checkpoint->whole) != CUPTI_SUCCESS)
        spool_notice(NOTICE_ERROR, "The program's memory could not be restored after a replay, so "
                                   "its results may be wrong. Use --counters replay.");
}

void checkpoint_free(Checkpoint *checkpoint) {
    if (!checkpoint->snapshot.copy) release(&checkpoint->whole);
    snapshot_free(&checkpoint->snapshot);
    if (--held) return;
    mute_this_thread(false);
    pthread_rwlock_unlock(&gate);
}
