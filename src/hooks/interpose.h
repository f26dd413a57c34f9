// How this folder stands in front of a function of the C library, and the parts of hooks.h.
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "hooks/hooks.h"

#define EXPORT __attribute__((visibility("default")))

// Before version 2.36, glibc's dlsym gives the oldest of a symbol's versions, and for condition
// variables and timers that one takes other types.
static inline void *find_next_symbol(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    const char *version = strcmp(name, "pthread_cond_timedwait") == 0 ? "GLIBC_2.3.2"
                          : strcmp(name, "timer_settime") == 0        ? "GLIBC_2.3.3"
                                                                      : NULL;
    if (!version || !next || next != dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5")) return next;
    return dlvsym(RTLD_NEXT, name, version);
}

// Declares next_NAME(), which gives the definition that the program would have had without us. It
// is looked up at load, since dlsym is not safe in a signal handler or after vfork; only another
// library's constructor can come before that.
#define INTERPOSED(name)                                                          \
    static __typeof__(name) *next_##name(void) {                                  \
        static void *_Atomic next;                                                \
        if (!next) next = find_next_symbol(#name);                                \
        return (__typeof__(name) *)next;                                          \
    }                                                                             \
    __attribute__((constructor)) static void find_##name(void) { next_##name(); } \
    _Static_assert(1, "takes a semicolon")

void endings_watch(void (*leave)(bool for_good), void (*stay)(void));
void clocks_follow_call(uint32_t correlation);
uint32_t clocks_take_timed_call(void);
void clocks_ignore_library(const void *address);
// From now on the program gets what `replace` makes of each reading, but for getrusage and times.
void clocks_replace_readings(void (*replace)(clockid_t id, struct timespec *reading));
