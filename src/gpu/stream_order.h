// CUDA's rules for the order of work in streams, written so that they hold for any notion of
// "after".
//
// Work follows what is ahead of it in its own stream, and the events that its stream has waited
// for. Beyond that, streams meet only through the fronts of their context: a front is all the work
// so far of some kinds of stream. A user of these rules keeps one value for each front (a time, a
// task, a vector clock), and for each new piece of work waits for one front and adds to others.
#pragma once

#include <stdbool.h>

#include "record/record.h"

typedef enum {
    FRONT_NONE,     // no work ever joins it
    FRONT_LEGACY,   // the legacy default stream's
    FRONT_BLOCKING, // that of all blocking streams, a thread's own default stream among them
    FRONT_ALL,      // what synchronising with the device waits for
    FRONTS
} Front;

// What new work waits for, be it a kernel, a copy or an event.
static inline Front front_before_work(StreamKind kind) {
    return kind == STREAM_DEFAULT    ? FRONT_BLOCKING
           : kind == STREAM_BLOCKING ? FRONT_LEGACY
                                     : FRONT_NONE;
}

// What the host waits for when it synchronises with a stream, beside that stream's own work.
static inline Front front_before_host(StreamKind kind) {
    return kind == STREAM_DEFAULT ? FRONT_BLOCKING : FRONT_NONE;
}

static inline bool front_includes(Front front, StreamKind kind) {
    return front == FRONT_ALL || (front == FRONT_LEGACY && kind == STREAM_DEFAULT) ||
           (front == FRONT_BLOCKING && kind == STREAM_BLOCKING);
}

// Whether new work in one stream waits for the work of another of the same context.
static inline bool stream_follows(StreamKind kind, StreamKind other) {
    return front_includes(front_before_work(kind), other);
}
