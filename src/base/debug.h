// The log that WARPSIGHT_DEBUG=DOMAINS turns on, from inside the user's process: see
// docs/debugging.md. It keeps errno and takes no lock, so any thread or forked child may log.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

#define DEBUG_VARIABLE "WARPSIGHT_DEBUG"

// Each has a row in debug.c, with its name and description.
typedef enum {
    DEBUG_API,
    DEBUG_MODULE,
    DEBUG_MEMORY,
    DEBUG_SCHEDULE,
    DEBUG_LAUNCH,
    DEBUG_OPS,
    DEBUG_TIME,
    DEBUG_COLLECTOR,
    DEBUG_DOMAINS
} DebugDomain;

// For the two below. A bit for each domain that may be on: all, until the variable has been read.
extern __attribute__((visibility("hidden"))) atomic_uint debug_candidates;
__attribute__((cold)) bool debug_confirm(DebugDomain domain);
__attribute__((cold)) void debug_write(DebugDomain domain, const char *format, ...) PRINTF_LIKE(2);

// The first call reads the variable, and complains once of any word in it that names no domain.
static inline bool debug_on(DebugDomain domain) {
    unsigned candidates = atomic_load_explicit(&debug_candidates, memory_order_relaxed);
    return __builtin_expect(candidates >> domain & 1, 0) && debug_confirm(domain);
}

// debug_log(domain, format, ...) writes one line, which needs no newline, to standard error in one
// write. A line over PIPE_BUF bytes is cut. The arguments are evaluated only if the domain is on.
#define debug_log(domain, ...) (debug_on(domain) ? debug_write(domain, __VA_ARGS__) : (void)0)
