// The ways in which a process ends, and what is saved at each. signals.c has those by a signal.
#include "cuda/entry/ending.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cuda/entry/saving.h"
#include "cuda/entry/signals.h"
#include "cuda/entry/thread.h"
#include "device/platform.h"
#include "device/schedule/timeline.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "hooks/hooks.h"
#include "hooks/host_clock.h"
#include "record/spool.h"
#include "soft/services.h"

// A GPU would long since have done what takes this device so long.
enum { GRACE_SECONDS = 1 };

// Returns when the process ends, which is after all of its records.
static Time gather_last_records(Time now) {
    Time faults_end = paging_note_all_host_touches();
    saving_gather_last_records();
    return MAX(MAX(now, faults_end), timeline_end());
}

static void save_records_at_exit(int status, void *unused) {
    (void)unused;
    Time now = host_clock_catch_up(NULL);
    pthread_mutex_lock(&device_lock);
    if (platform.running) {
        if (!signals_before_exit() && !this_thread.in_callback) queues_wait_everywhere(NULL);
        soft_output_flush();
        now = gather_last_records(now);
        // A program that gives up need not tidy up.
        if (platform.checking && status == 0) defects_report_leaks(NULL);
    }
    bool close = platform.has_spool;
    pthread_mutex_unlock(&device_lock);
    if (close) spool_close(now);
}

// Unlike atexit's, this handler belongs to no library, so it also follows their destructors.
void ending_watch_exit(void) { on_exit(save_records_at_exit, NULL); }

// These must not hang on a kernel that never ends: a watchdog may be what calls them. They skip the
// destructors that would have freed memory, so what is left is no leak.
static void save_records_before_shortcut(bool for_good) {
    Time now = host_clock_catch_up(NULL);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    // Inside a call, this is a signal handler, and the lock may be this thread's own.
    bool interrupted = this_thread.inside;
    if (!interrupted) deadline.tv_sec += GRACE_SECONDS;
    if (pthread_mutex_timedlock(&device_lock, &deadline) != 0) return spool_flush();
    bool finished = interrupted ? tasks_are_all_done() : tasks_wait_until(&deadline);
    if (platform.running) now = gather_last_records(now);
    pthread_mutex_unlock(&device_lock);
    if (finished) return spool_end(now);
    // A notice allocates, which a signal handler may not.
    if (!interrupted)
        spool_notice(NOTICE_WARNING,
                     "Process %d called %s while the device still had work, whose counts and "
                     "defects are missing. Call cudaDeviceSynchronize first.",
                     getpid(), for_good ? "_exit or quick_exit" : "exec");
    spool_flush();
}

void ending_watch_shortcuts(void) {
    hooks.watch_endings(save_records_before_shortcut, spool_resume);
}
