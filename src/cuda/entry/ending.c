// The ways in which a process ends, and what is saved at each. signals.c has those by a signal.
#include "cuda/entry/ending.h"

#include <unistd.h>

#include "base/units.h"
#include "cuda/entry/process.h"
#include "cuda/entry/signals.h"
#include "device/schedule/queue.h"
#include "device/watch/counting.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "hooks/hooks.h"
#include "record/spool.h"
#include "soft/services.h"

// A save is a write to a file, so a program that waits all the time gets one only now and then.
enum { FIRST_SAVES = 256, SAVE_PERIOD_NS = 20 * 1000 * 1000 };
// A GPU would long since have done what takes this device so long.
enum { GRACE_SECONDS = 1 };

void ending_gather_records(void) {
    counting_flush();
    call_record_clock_reads();
}

void ending_save_progress(void) {
    static uint64_t saves, tasks_saved;
    static Time last_save;
    if (tasks_saved == queues_tasks_done()) return;
    Time now = units_now_ns();
    if (saves >= FIRST_SAVES && now - last_save < SAVE_PERIOD_NS) return;
    saves++;
    last_save = now;
    tasks_saved = queues_tasks_done();
    ending_gather_records();
    spool_flush();
}

static void gather_last_records(void) {
    managed_note_host_touches();
    ending_gather_records();
    defects_report_failures();
}

static void at_exit(int status, void *unused) {
    (void)unused;
    pthread_mutex_lock(&runtime_lock);
    if (runtime.running) {
        if (!signals_before_exit() && !this_thread.in_callback) queues_wait(ALL_DEVICES);
        device_output_flush();
        gather_last_records();
        // A program that gives up need not tidy up.
        if (runtime.checking && status == 0) defects_report_leaks(ALL_DEVICES);
    }
    bool close = runtime.has_spool;
    pthread_mutex_unlock(&runtime_lock);
    if (close) spool_close(units_now_ns());
}

// Unlike atexit's, this handler belongs to no library, so it also follows their destructors.
void ending_watch_exit(void) { on_exit(at_exit, NULL); }

// These must not hang on a kernel that never ends: a watchdog may be what calls them. They skip the
// destructors that would have freed memory, so what is left is no leak.
static void before_shortcut(bool for_good) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    // Inside a call, this is a signal handler, and the lock may be this thread's own.
    bool interrupted = this_thread.inside;
    if (!interrupted) deadline.tv_sec += GRACE_SECONDS;
    if (pthread_mutex_timedlock(&runtime_lock, &deadline) != 0) return spool_flush();
    bool finished = interrupted ? queues_are_idle() : queues_wait_until(&deadline);
    if (runtime.running) gather_last_records();
    pthread_mutex_unlock(&runtime_lock);
    if (finished) return spool_end(units_now_ns());
    // A notice allocates, which a signal handler may not.
    if (!interrupted)
        spool_notice(NOTICE_WARNING,
                     "Process %d called %s while the device still had work, whose counts and "
                     "defects are missing. Call cudaDeviceSynchronize first.",
                     getpid(), for_good ? "_exit or quick_exit" : "exec");
    spool_flush();
}

void ending_watch_shortcuts(void) { hooks.watch_endings(before_shortcut, spool_resume); }
