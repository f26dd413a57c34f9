// Measures the host's time in calls that move no data: events, waits, streams and allocations.
#include <math.h>

#include "probe/probe.h"
#include "probe/workloads.h"

enum { SMALL_ALLOCATION = 4 << 10, LARGE_ALLOCATION = 16 << 20, MOST_SAMPLES = 21 };
enum { SMALLEST_PINNED = 256 << 10, LARGEST_PINNED = 64 << 20, PINNINGS = 5 };
enum { QUERIES = 20, LONG_WAIT_CYCLES = 20000000 };

static cudaError_t record_event(const void *event) {
    return cudaEventRecord(*(const cudaEvent_t *)event, 0);
}

static cudaError_t wait_for_device(const void *unused) {
    (void)unused;
    return cudaDeviceSynchronize();
}

static cudaError_t ask_for_device(const void *unused) {
    (void)unused;
    int device;
    return cudaGetDevice(&device);
}

static cudaError_t ask_for_clock_rate(const void *card) {
    int kilohertz;
    return cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, ((const Card *)card)->device);
}

static cudaError_t ask_for_free_memory(const void *unused) {
    (void)unused;
    size_t free_bytes, total;
    return cudaMemGetInfo(&free_bytes, &total);
}

static cudaError_t borrow_from_pool(const void *unused) {
    (void)unused;
    void *memory;
    MUST(cudaMallocAsync(&memory, SMALL_ALLOCATION, 0));
    return cudaFreeAsync(memory, 0);
}

static double stream_creation_seconds(void) {
    cudaStream_t streams[MOST_SAMPLES];
    double samples[MOST_SAMPLES];
    for (int i = 0; i < MOST_SAMPLES; i++) {
        double start = probe_seconds();
        MUST(cudaStreamCreate(&streams[i]));
        samples[i] = probe_seconds() - start;
    }
    for (int i = 0; i < MOST_SAMPLES; i++) MUST(cudaStreamDestroy(streams[i]));
    return probe_median(samples, MOST_SAMPLES);
}

static double unready_query_seconds(cudaEvent_t event) {
    double samples[MOST_SAMPLES];
    MUST(workload_wait(LONG_WAIT_CYCLES));
    MUST(cudaEventRecord(event, 0));
    for (int i = 0; i < MOST_SAMPLES; i++) {
        double start = probe_seconds();
        for (int query = 0; query < QUERIES; query++) cudaEventQuery(event);
        samples[i] = (probe_seconds() - start) / QUERIES;
    }
    MUST(cudaEventSynchronize(event));
    return probe_median(samples, MOST_SAMPLES);
}

void measure_calls(const Card *card) {
    cudaEvent_t event;
    MUST(cudaEventCreate(&event));
    probe_constant("event_call_ns", 1e9 * probe_time_on_host(record_event, &event));
    probe_constant("query_call_ns", 1e9 * unready_query_seconds(event));
    MUST(cudaEventDestroy(event));
    probe_constant("event_pair_ns", 1e9 * probe_time_queued(probe_launch_empty, NULL, 0));
    probe_constant("idle_wait_ns", 1e9 * probe_time_on_host(wait_for_device, NULL));
    probe_constant("clock_query_ns", 1e9 * probe_time_on_host(ask_for_clock_rate, card));
    probe_constant("memory_query_ns", 1e9 * probe_time_on_host(ask_for_free_memory, NULL));
    probe_constant("other_call_ns", 1e9 * probe_time_on_host(ask_for_device, NULL));
    probe_constant("stream_creation_ns", 1e9 * stream_creation_seconds());
    if (!probe_attribute(card, cudaDevAttrMemoryPoolsSupported)) return;
    void *keeps_pool_warm;
    MUST(cudaMallocAsync(&keeps_pool_warm, SMALL_ALLOCATION, 0));
    probe_constant("pool_call_ns", 1e9 * probe_time_on_host(borrow_from_pool, NULL) / 2);
    MUST(cudaFreeAsync(keeps_pool_warm, 0));
}

typedef struct {
    double allocating, freeing; // seconds
} Lifetime;

static Lifetime time_lifetime(cudaError_t (*allocate)(void **, size_t),
                              cudaError_t (*release)(void *), size_t bytes, int samples) {
    double allocating[MOST_SAMPLES], freeing[MOST_SAMPLES];
    MUST(cudaDeviceSynchronize());
    for (int i = 0; i < samples; i++) {
        void *memory;
        double start = probe_seconds();
        MUST(allocate(&memory, bytes));
        double allocated = probe_seconds();
        MUST(release(memory));
        freeing[i] = probe_seconds() - allocated;
        allocating[i] = allocated - start;
    }
    return (Lifetime){probe_median(allocating, samples), probe_median(freeing, samples)};
}

void measure_allocations(void) {
    Lifetime small = time_lifetime(cudaMalloc, cudaFree, SMALL_ALLOCATION, MOST_SAMPLES);
    Lifetime large = time_lifetime(cudaMalloc, cudaFree, LARGE_ALLOCATION, MOST_SAMPLES);
    probe_constant("small_allocation_ns", 1e9 * small.allocating);
    probe_constant("small_free_ns", 1e9 * small.freeing);
    probe_constant("large_allocation_ns", 1e9 * large.allocating);
    probe_constant("large_free_ns", 1e9 * large.freeing);
}

// The line through the smallest and the largest buffer's seconds.
static void print_line(const char *fixed_name, const char *rate_name, double small, double large) {
    double rate = (LARGEST_PINNED - SMALLEST_PINNED) / (large - small);
    probe_constant(fixed_name, fmax(1e9 * (small - SMALLEST_PINNED / rate), 1));
    probe_constant(rate_name, rate);
}

void measure_pinning(void) {
    Lifetime small = {0}, large = {0};
    for (size_t bytes = SMALLEST_PINNED; bytes <= LARGEST_PINNED; bytes *= 16) {
        large = time_lifetime(cudaMallocHost, cudaFreeHost, bytes, PINNINGS);
        if (bytes == SMALLEST_PINNED) small = large;
        probe_print("pinning", bytes, large.allocating + large.freeing);
    }
    print_line("pinning_ns", "pinning_byte_rate", small.allocating, large.allocating);
    print_line("unpinning_ns", "unpinning_byte_rate", small.freeing, large.freeing);
}
