// Stream capture: work goes into a graph, and calls that would wait for it are refused.
#pragma once

#include "device/graph/graph.h"
#include "device/schedule/event.h"

typedef struct Capture {
    uint64_t id;
    Graph *graph;
    bool owns_graph;
    enum cudaStreamCaptureMode mode;
    uint32_t thread;
    const char *spoilt_by; // a call
    Queue **streams;       // the one that began it, and then those that have joined
} Capture;

// `graph` is NULL for a new one. The first node follows those of `after`.
Status capture_begin(const DeviceCaller *caller, Queue *queue, Graph *graph,
                     GraphNode *const *after, size_t count, enum cudaStreamCaptureMode mode);
// `graph` may be NULL.
Status capture_end(const DeviceCaller *caller, Queue *queue, Graph **graph);
// The stream is being destroyed.
void capture_leave(Queue *queue);
// Makes the next node follow these too, or with `replace` these alone.
Status capture_add_tips(Queue *queue, GraphNode *const *nodes, size_t count, bool replace);

// For a stream that is being captured.
Status capture_add(Queue *queue, DeviceWork work);
Status capture_mark(Queue *queue, Event *event);
// The stream is being captured, or the event was recorded in a capture, which the stream then
// joins.
Status capture_await(const DeviceCaller *caller, Queue *queue, Event *event);

// Fails, but spoils nothing, if the stream would wait for one that is being captured.
Status capture_refuse_question(const Queue *queue);
// Each of these fails, and spoils the captures concerned, if one forbids the call: using a stream
// outside capture; waiting for an event, or for a context; allocating or freeing.
Status capture_refuse_use(const DeviceCaller *caller, const Queue *queue);
Status capture_refuse_event(const DeviceCaller *caller, const Event *event);
Status capture_refuse_context_wait(const DeviceCaller *caller, const Context *context);
Status capture_refuse_unsafe_call(const DeviceCaller *caller);
// A launch that fails spoils the capture that its stream may be in.
void capture_note_failure(const DeviceCaller *caller, const Queue *queue);
