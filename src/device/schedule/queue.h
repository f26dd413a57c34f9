// Streams as queues of tasks, in the order that gpu/stream_order.h gives. Nothing here knows of
// capture: see calls/streams.h.
#pragma once

#include "device/schedule/task.h"

typedef struct CUstream_st {
    Context *context;
    uint32_t id;
    StreamKind kind;
    int priority;
    uint32_t site;                        // of the call that created it, or 0: see site_of_call
    cudaLaunchAttributeValue *attributes; // NULL, or ATTRIBUTE_IDS of them
    struct Capture *capture;
    cudaGraphNode_t *tips; // while capturing, a vector of what the next node follows
    Task *last;            // or NULL
    // queue.c's.
    Task *milestone;
    uint64_t tasks;
    uint32_t chain; // see activity_of_work
} Queue;

Queue *queue_new(Context *context, StreamKind kind, int priority);
// Its work still runs.
void queue_free(Queue *queue);
// The context's legacy default stream.
Queue *queue_legacy(Context *context);

typedef enum {
    SUBMIT_ASYNC,
    SUBMIT_ASYNC_BUT_WAIT, // an Async call that has to wait, as for pageable memory
    SUBMIT_BLOCKING,
    // A call without Async in its name that does not wait for the stream, as cudaMemset. Its work
    // is done at once if nothing is ahead of it.
    SUBMIT_PROMPT,
} Submission;

static inline bool submission_is_async(Submission how) {
    return how == SUBMIT_ASYNC || how == SUBMIT_ASYNC_BUT_WAIT;
}

// The caller gets a reference. It may give up the lock, to do work that is due at once, or because
// the stream is too long.
Task *queue_add(DeviceCaller *caller, Queue *queue, DeviceWork work, Submission how);
// The same for what only orders other work, as an event does. It also follows `after`, or NULL.
Task *queue_add_mark(DeviceCaller *caller, Queue *queue, DeviceWork work, Task *after,
                     WorkDelays delays);
// Queues the work of a node of the executable graph `graph`, which runs in the node's own context.
// Its records name the stream if `branch` is 0, and else one that stands for that branch.
void queue_add_node(DeviceCaller *caller, Queue *queue, DeviceWork work, uint32_t graph,
                    Context *context, unsigned branch);
// On the clock, what is queued next follows these tasks in place of the stream's earlier work. It
// still runs after that, but under a seeded schedule.
void queue_branch_from(Queue *queue, Task *const *tasks, size_t count);

// Each of these is about what has been queued so far. See timeline_poll and timeline_wait.
bool queue_poll(DeviceCaller *caller, const Queue *queue);
void queue_wait(DeviceCaller *caller, const Queue *queue);
void queues_wait(DeviceCaller *caller, Context *context);
// With no caller, it is a wait that only the simulation needs, and takes no time on the clock.
void queues_wait_everywhere(DeviceCaller *caller);
// Such a wait, after which all of that work has been timed too.
void queues_settle(void);
