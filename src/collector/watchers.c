// Keeps a driver callback enabled while some watcher wants it.
#include "collector/watchers.h"

#include <pthread.h>
#include <string.h>

#include "base/vec.h"

// CUDA 13.5 has 877.
enum { MOST_CALLS = 2048, MOST_WATCHERS = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_SubscriberHandle subscription;
static const Watcher *watchers[MOST_WATCHERS];
static unsigned watcher_count;
static const char *names[MOST_CALLS];
// Sets of watchers.
static uint32_t wanted_by[MOST_CALLS];
static _Atomic uint32_t switched_on;

void watchers_start(CUpti_SubscriberHandle subscriber) {
    subscription = subscriber;
    for (CUpti_CallbackId id = 1; id < MOST_CALLS; id++)
        if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &names[id]))
            names[id] = NULL;
}

static bool call_is_listed(const char *name, const char *list) {
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        bool whole = list[length - 1] == '$';
        if (!strncmp(name, list, length - whole) && !(whole && name[length - 1])) return true;
    }
    return false;
}

void watcher_add(Watcher *watcher) {
    watcher->bit = 1U << watcher_count;
    watchers[watcher_count++] = watcher;
    for (CUpti_CallbackId id = 1; id < MOST_CALLS; id++) {
        if (!names[id] || !call_is_listed(names[id], watcher->calls)) continue;
        wanted_by[id] |= watcher->bit;
        arrput(watcher->ids, id);
    }
    watcher_switch(watcher, true);
}

void watcher_switch(const Watcher *watcher, bool on) {
    if (((switched_on & watcher->bit) != 0) == on) return;
    pthread_mutex_lock(&lock);
    switched_on = on ? switched_on | watcher->bit : switched_on & ~watcher->bit;
    arreach(id, watcher->ids) {
        cupti.cuptiEnableCallback((wanted_by[*id] & switched_on) != 0, subscription,
                                  CUPTI_CB_DOMAIN_DRIVER_API, *id);
    }
    pthread_mutex_unlock(&lock);
}

void watchers_notify(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    for (uint32_t left = id < MOST_CALLS ? wanted_by[id] & switched_on : 0; left; left &= left - 1)
        watchers[__builtin_ctz(left)]->handle(id, call);
}
