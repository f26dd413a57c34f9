// Calls that share device memory and events with other processes.
#pragma once

#include "device/schedule/event.h"

// What another process writes cannot be followed, so shared memory all counts as initialised.
Status sharing_export_memory(const void *pointer, cudaIpcMemHandle_t *handle);
Status sharing_import_memory(DeviceCaller *caller, Context *context,
                             const cudaIpcMemHandle_t *handle, void **pointer);
Status sharing_close_memory(DeviceCaller *caller, const void *pointer);

Status sharing_export_event(Event *event, cudaIpcEventHandle_t *handle);
Status sharing_import_event(Context *context, const cudaIpcEventHandle_t *handle, Event **event);
