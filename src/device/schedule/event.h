// Events: marks in a stream that the host and other streams wait for.
#pragma once

#include "device/schedule/queue.h"

typedef struct CUevent_st {
    Context *context;
    uint32_t id;
    unsigned flags;
    Task *task; // its last record, or NULL
    // If that was in a capture: the capture's id, and a vector of the nodes before it.
    uint64_t capture;
    cudaGraphNode_t *tips;
    struct SharedEvent *shared; // if other processes know it
} Event;

// NULL, having done nothing, if the flags are wrong.
Event *event_new(unsigned flags);

// These two queue their work whether or not the stream is being captured.
void event_mark(Event *event, Queue *queue);
void event_await(Event *event, Queue *queue);

// cudaEventRecordWithFlags.
cudaError_t event_record(cudaEvent_t event, cudaStream_t stream, unsigned flags);
