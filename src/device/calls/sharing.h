// Device memory and events that several processes share.
#pragma once

#include "device/objects/work.h"

typedef struct SharedEvent SharedEvent;

// Work that completes a new record of the event, and work that waits for its latest.
Work ipc_event_signal(SharedEvent *event);
Work ipc_event_wait(SharedEvent *event);
// Whether its latest record has completed; with `wait`, it gives up the lock until it has.
bool ipc_event_finish(SharedEvent *event, bool wait);
