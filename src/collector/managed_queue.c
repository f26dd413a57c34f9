// A thread that has CUPTI empty the driver's queue of managed memory's events.
#include "collector/managed_queue.h"

#include <poll.h>

#include "collector/flush.h"
#include "collector/watchers.h"
#include "record/thread.h"

// On an H200, a period of 5 ms loses no event, and one of 20 ms does.
enum { PERIOD_MS = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool stopped;

static void *keep_emptying_managed_queue(void *unused) {
    for (bool goes_on = true; goes_on; poll(NULL, 0, PERIOD_MS)) {
        pthread_mutex_lock(&lock);
        goes_on = !stopped;
        if (goes_on) flush_finished_buffers();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void managed_queue_start(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    pthread_t thread;
    if (!atomic_flag_test_and_set(&started) &&
        thread_start_quiet(&thread, keep_emptying_managed_queue))
        pthread_detach(thread);
}

static void on_managed_allocation(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id, (void)call;
    managed_queue_start();
}

void managed_queue_watch(void) {
    static Watcher allocations = {.calls = "cuMemAllocManaged cuLibraryGetManaged",
                                  on_managed_allocation};
    watcher_add(&allocations);
}

void managed_queue_stop(void) {
    pthread_mutex_lock(&lock);
    stopped = true;
    pthread_mutex_unlock(&lock);
}
