// The events of a Kineto trace, as its parser hands them to the part that makes records.
#pragma once

#include "profile/profile.h"

// What an event's `cat` says, in any release's spelling.
typedef enum {
    KINETO_OTHER,
    KINETO_KERNEL,
    KINETO_COPY,
    KINETO_MEMSET,
    KINETO_RUNTIME,
    KINETO_DRIVER,
    KINETO_SYNC, // this and the rest have no totals
    KINETO_OPERATOR,
    KINETO_ANNOTATION,
    KINETO_PYTHON,
    KINETO_OVERHEAD,
    KINETO_REPEAT, // says nothing that other events do not
} KinetoCategory;

// The whole numbers of an event and of its `args`.
typedef enum {
    KINETO_PID,
    KINETO_TID,
    KINETO_DEVICE,
    KINETO_CONTEXT,
    KINETO_STREAM,
    KINETO_CORRELATION,
    KINETO_GRAPH,
    KINETO_REGISTERS,
    KINETO_SHARED,
    KINETO_BYTES,
    KINETO_FROM_DEVICE,
    KINETO_TO_DEVICE,
    KINETO_EVENT,        // the event waited for
    KINETO_EVENT_STREAM, // the stream in which it was recorded
    KINETO_EVENT_CALL,   // the correlation of the call that recorded it
    KINETO_GRID,         // three
    KINETO_BLOCK = KINETO_GRID + 3,
    KINETO_NUMBERS = KINETO_BLOCK + 3,
} KinetoNumber;

typedef struct {
    KinetoCategory category;
    Time start, end;
    Text name;
    Text caller;                     // the user's line of Python, in traces that give stacks so
    int64_t numbers[KINETO_NUMBERS]; // unknown where not given
} KinetoEvent;

// A trace is of one process, whose pid only the host's events give.
typedef struct {
    Profile *profile;
    bool pid_known, has_other_pids;
    uint32_t pid;
    KinetoEvent *early; // those that came before it was known
    Range last_caller;
    struct {
        int64_t key;
    } * recorded; // the correlations of the event records made so far
} KinetoRecords;

void kineto_put(KinetoRecords *records, const KinetoEvent *event);
// Puts what was held back, and frees the struct's members.
void kineto_finish(KinetoRecords *records);
