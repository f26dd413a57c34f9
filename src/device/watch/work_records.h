// The records of kernels, copies and waits.
#pragma once

#include "device/objects/work.h"

// Nothing for work of other kinds.
void record_work(const DeviceWork *work, const WorkOrigin *origin);
// `stream` and `event` are ids, or 0.
void record_sync(const DeviceCaller *caller, SyncKind kind, const Context *context, uint32_t stream,
                 uint32_t event);
