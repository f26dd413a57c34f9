// Follows where each page of managed memory would be, and records the pages that would migrate.
#pragma once

#include "device/objects/work.h"

// For new managed memory, or a __managed__ variable.
void managed_adopt(SoftAllocation *allocation);
// Takes any allocation.
void managed_forget(SoftAllocation *allocation);

// The devices are idle and the host goes on: from now on, what is touched is touched by the host.
void managed_watch_host(void);
// Ends that watch, and moves what the host touched to the host. Due before a device's work.
void managed_note_host_touches(void);
// Moves what a kernel has just touched to its device.
void managed_note_kernel_touches(const Origin *origin);
// A copy or a fill has written the range: pages that had no place yet are on that device.
void managed_note_written(MemoryRange range);

void managed_prefetch(const MemoryRange *range, const Origin *origin);

// What cudaMemAdvise and cudaMemPrefetchAsync have said of a page.
typedef struct {
    uint32_t accessed_by;            // bit 0 for the host, and then one for each device
    int8_t preferred, last_prefetch; // a device, cudaCpuDeviceId or cudaInvalidDeviceId
    bool read_mostly;
} Advice;

// That of each page that the range touches. NULL unless it lies in one managed allocation.
Advice *managed_advice(MemoryRange range, size_t *page_count);
