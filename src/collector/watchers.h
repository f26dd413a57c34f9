// Shares the driver's callbacks among the parts of the collector that want some of them. Calls are
// chosen by name, so a build also sees those that are newer than its headers.
#pragma once

#include <stdatomic.h>

#include "machine/cupti.h"

typedef struct {
    // The starts of the calls' names, with a space between them: "cuLaunch cuGraphLaunch". One that
    // ends in `$` is a whole name.
    const char *calls;
    // At both the start and the end of each.
    void (*handle)(CUpti_CallbackId id, const CUpti_CallbackData *call);
    // The rest is private.
    CUpti_CallbackId *ids;
    uint32_t bit;
} Watcher;

// Whether the callback is of a driver call's end, and the call has succeeded.
static inline bool call_has_succeeded(const CUpti_CallbackData *call) {
    return call->callbackSite == CUPTI_API_EXIT && !*(CUresult *)call->functionReturnValue;
}

void watchers_start(CUpti_SubscriberHandle subscriber);
// Before the program's first call. The watcher must last, and starts switched on. There is room for
// 32, which are told of a call in the order in which they were added.
void watcher_add(Watcher *watcher);
// Cheap when it changes nothing.
void watcher_switch(const Watcher *watcher, bool on);
void watchers_notify(CUpti_CallbackId id, const CUpti_CallbackData *call);
