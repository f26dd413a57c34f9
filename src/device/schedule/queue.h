// Streams as queues of tasks. Each busy stream has a thread, so work is asynchronous as on a GPU.
#pragma once

#include "device/objects/work.h"

// A piece of work in a stream. It is counted by reference, since events and other tasks wait for
// it.
typedef struct Task {
    Work work;
    Origin origin;
    struct Task **after; // a vector of tasks in other streams
    struct Task *next;
    unsigned references;
    bool started, done;
    Time finished;
} Task;

typedef struct CUstream_st {
    Context *context;
    uint32_t id;
    StreamKind kind;
    int priority;
    cudaLaunchAttributeValue *attributes; // NULL, or ATTRIBUTE_IDS of them
    struct Capture *capture;
    cudaGraphNode_t *tips; // while capturing, a vector of what the next node follows
    // The rest is queue.c's.
    Task *first, *last;
    size_t length;
    uint64_t devices; // a bit for each that its tasks run on
    unsigned references;
    bool has_thread;
    pthread_cond_t wake;
} Queue;

Queue *queue_new(Context *context, StreamKind kind, int priority);
// Its work still runs.
void queue_destroy(Queue *queue);
// The stream that a handle means in the current call; or NULL, with the failure explained.
Queue *queue_of(cudaStream_t stream);

typedef enum {
    SUBMIT_ASYNC,
    SUBMIT_ASYNC_BUT_WAIT, // an Async call that has to wait, as for pageable memory
    SUBMIT_BLOCKING,
    // A call without Async in its name that does not wait for the stream, as cudaMemset. Its work
    // is done at once if nothing is ahead of it.
    SUBMIT_PROMPT,
} Submission;

// Queues the work or, if the stream is being captured, adds it to the graph.
cudaError_t stream_submit(cudaStream_t stream, Work work, Submission how);

// Queues the work, which also follows `after` unless that is NULL. The caller gets a reference.
Task *queue_add(Queue *queue, Work work, Task *after);
// Queues the work of a node of the executable graph `graph`. It keeps the stream's order, but runs
// on the node's own device.
void queue_add_node(Queue *queue, Work work, uint32_t graph, Context *context);
// The task that ends all that is now in the stream, and all that the stream follows; or NULL if
// that is done. The caller gets a reference.
Task *queue_end(Queue *queue);
Task *task_keep(Task *task);
// These two take NULL.
void task_release(Task *task);
void task_wait(Task *task);

// Waits for what has been queued on a device, or on ALL_DEVICES.
void queues_wait(int device);
// Waits for all devices until a time of CLOCK_REALTIME. Returns whether they are idle.
bool queues_wait_until(const struct timespec *deadline);
bool queues_are_idle(void);
uint64_t queues_tasks_done(void);

// Writes the Sync record of the current call. `queue` may be NULL.
void queue_record_sync(SyncKind kind, const Context *context, const Queue *queue, uint32_t event);
