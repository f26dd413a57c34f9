// Measures the duration that CUPTI gives an empty kernel, which no timer of the program's own sees.
#include <stdbool.h>

// From CUDA 13.2 on, this uses bool without including its header.
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "probe/probe.h"

enum { LAUNCHES = 201, BUFFER_BYTES = 1 << 20 };

#define CUPTI_FUNCTION(name) ((__typeof__(name) *)dlsym(library, #name))

static void *library;
static double durations[LAUNCHES];
static size_t duration_count;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (CUPTI_FUNCTION(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS) {
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && duration_count < LAUNCHES)
            durations[duration_count++] = (double)(kernel->end - kernel->start);
    }
    free(buffer);
}

void measure_empty_kernel(const char *cupti_path) {
    if (!(library = dlopen(cupti_path, RTLD_LAZY)) ||
        CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer) ||
        CUPTI_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))
        return;
    for (int i = 0; i < LAUNCHES; i++) MUST(probe_launch_empty(NULL));
    MUST(cudaDeviceSynchronize());
    CUPTI_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (duration_count) probe_constant("empty_kernel_ns", probe_median(durations, duration_count));
}
