// The records of kernels, copies and waits.
#pragma once

#include "device/objects/work.h"

// Nothing for work of other kinds. Records with times replace those that had NO_SPAN.
void record_work(const DeviceWork *work, const WorkOrigin *origin, WorkSpan span);
// `stream` and `event` are ids, or 0.
void record_sync(const DeviceCaller *caller, SyncKind kind, const Context *context, uint32_t stream,
                 uint32_t event);
