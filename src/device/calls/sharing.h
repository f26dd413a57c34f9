// Calls that share device memory and events with other processes.
#pragma once

#include "device/objects/pool.h"
#include "device/schedule/event.h"

// What another process writes cannot be followed, so shared memory all counts as initialised.
Status sharing_export_memory(const void *pointer, cudaIpcMemHandle_t *handle);
Status sharing_import_memory(DeviceCaller *caller, Context *context,
                             const cudaIpcMemHandle_t *handle, void **pointer);
Status sharing_close_memory(DeviceCaller *caller, const void *pointer);

// A pool is shared as a file descriptor, which is the program's to close.
Status sharing_export_pool(MemoryPool *pool, int *file);
Status sharing_import_pool(Context *context, int file, MemoryPool **pool);
Status sharing_export_from_pool(const void *pointer, cudaIpcMemHandle_t *handle);
Status sharing_import_from_pool(DeviceCaller *caller, MemoryPool *pool,
                                const cudaIpcMemHandle_t *handle, void **pointer);

Status sharing_export_event(Event *event, cudaIpcEventHandle_t *handle);
Status sharing_import_event(Context *context, const cudaIpcEventHandle_t *handle, Event **event);
