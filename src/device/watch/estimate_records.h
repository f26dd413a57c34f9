// Writes what the time model says of a launch, under the names of the hardware's counters.
#pragma once

#include "device/objects/module.h"
#include "soft/estimate.h"

// `sample` has been written, with `counts`; other samples may have followed it.
void estimate_record(const LibraryKernel *kernel, uint32_t sample,
                     const uint64_t counts[COUNT_KINDS], const LaunchEstimate *estimate);

// Writes what has been summed in memory since the last call.
void estimate_flush(void);
