// Stream capture: work goes into a graph, and calls that would wait for it are refused.
#pragma once

#include "device/schedule/queue.h"

// For a stream that is being captured.
cudaError_t capture_add(Queue *queue, Work work);
cudaError_t capture_mark(Queue *queue, cudaEvent_t event);
// The stream is being captured, or the event was recorded in a capture, which the stream then
// joins.
cudaError_t capture_await(Queue *queue, cudaEvent_t event);
// The stream is being destroyed.
void capture_leave(Queue *queue);

// Each of these fails, and spoils the captures concerned, if one forbids the current call:
// using a stream outside capture; waiting for an event, or for a device; allocating or freeing.
cudaError_t capture_refuse_use(const Queue *queue);
cudaError_t capture_refuse_event(cudaEvent_t event);
cudaError_t capture_refuse_device_wait(const Context *context);
cudaError_t capture_refuse_unsafe_call(void);
