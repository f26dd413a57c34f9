// Calls that allocate and free memory, at once or in a stream's order, and that place managed
// memory.
#pragma once

#include "device/objects/pool.h"
#include "device/schedule/queue.h"
#include "device/watch/residency.h"

// Device, managed, pinned or array memory. `allocation` becomes NULL for 0 bytes.
Status memory_allocate(DeviceCaller *caller, Context *context, MemoryKind kind, size_t bytes,
                       SoftAllocation **allocation);
// Pins the program's own memory.
Status memory_register(DeviceCaller *caller, Context *context, void *host, size_t bytes,
                       bool is_read_only);
// The program means kernels to use this pinned memory. Takes any allocation.
void memory_note_mapped(const SoftAllocation *allocation);
// Once the devices that may be using it are idle.
Status memory_free(DeviceCaller *caller, SoftAllocation *allocation);

// As a stack's own pool takes memory back: it orders no work, and races with none. Only the
// simulation waits for what may be using it.
void memory_free_unordered(DeviceCaller *caller, SoftAllocation *allocation);

Status memory_allocate_in_order(DeviceCaller *caller, Queue *queue, MemoryPool *pool, size_t bytes,
                                void **pointer);
Status memory_free_in_order(DeviceCaller *caller, Queue *queue, void *pointer);

// The range's device is the place that the call names.
Status memory_prefetch(DeviceCaller *caller, Queue *queue, MemoryRange range);
Status memory_advise(MemoryRange range, enum cudaMemoryAdvise what);
// What holds for every page of the range.
Status memory_common_advice(MemoryRange range, PageAdvice *advice);
