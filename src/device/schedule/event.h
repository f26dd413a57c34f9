// Events: marks in a stream that the host and other streams wait for. Nothing here knows of
// capture: see calls/streams.h.
#pragma once

#include "device/schedule/queue.h"

// What the processes that share an event all map. Queued work may outlast the event, so this stays.
typedef struct {
    atomic_ullong recorded, completed;
    cudaIpcEventHandle_t handle;
} SharedEvent;

typedef struct CUevent_st {
    Context *context;
    uint32_t id;
    unsigned flags;
    Task *task; // its last record, or NULL
    // If that was in a capture: the capture's id, and a vector of the nodes before it.
    uint64_t capture;
    cudaGraphNode_t *tips;
    SharedEvent *shared; // if other processes know it
} Event;

Status event_new(Context *context, unsigned flags, Event **event);
void event_free(Event *event);

void event_mark(DeviceCaller *caller, Event *event, Queue *queue);
void event_await(DeviceCaller *caller, Event *event, Queue *queue);

// These are about its latest record.
bool event_poll(DeviceCaller *caller, const Event *event);
void event_wait(DeviceCaller *caller, Event *event);
Status event_elapsed(DeviceCaller *caller, const Event *start, const Event *end,
                     float *milliseconds);
