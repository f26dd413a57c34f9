// Turns a launch's estimate into counters.
#include "device/watch/estimate_records.h"

void estimate_record(const LibraryKernel *kernel, uint32_t sample,
                     const uint64_t counts[COUNT_KINDS], const LaunchEstimate *estimate) {
    (void)kernel, (void)sample, (void)counts, (void)estimate;
}
