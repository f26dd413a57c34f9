// Calls that give a stream work, or wait for it. In a stream that is being captured, work goes
// into the graph, and what cannot is refused.
#pragma once

#include "device/graph/exec.h"
#include "device/schedule/event.h"

// The priorities that a stream may have. They are kept and reported; all share the CPU alike.
enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

Status stream_create(Context *context, unsigned flags, int priority, Queue **queue);
void stream_destroy(Queue *queue);

Status stream_submit(DeviceCaller *caller, Queue *queue, DeviceWork work, Submission how);
// A kernel, which waits under CUDA_LAUNCH_BLOCKING.
Status stream_submit_launch(DeviceCaller *caller, Queue *queue, DeviceWork work);
// A copy or a fill. `async` is whether the function has that in its name; it may wait all the same.
Status stream_submit_transfer(DeviceCaller *caller, Queue *queue, DeviceWork work, bool async);
Status stream_launch_graph(DeviceCaller *caller, Queue *queue, GraphExec *exec);
// With `external`, a capture gets a node for the event, and not an edge.
Status stream_record_event(DeviceCaller *caller, Queue *queue, Event *event, bool external);
Status stream_await_event(DeviceCaller *caller, Queue *queue, Event *event, bool external);

// Without `wait`, these give cudaErrorNotReady where they would have waited.
Status stream_synchronize(DeviceCaller *caller, Queue *queue, bool wait);
Status event_synchronize(DeviceCaller *caller, Event *event, bool wait);
