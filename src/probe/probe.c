// The probe: measures the GPU whose ordinal is its argument. Here are its start and its clock.
#include "probe/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "probe/workloads.h"

enum { SAMPLES = 5, MOST_REPEATS = 2000 };
static const double SAMPLE_SECONDS = 0.004;
// Many times any card's L2 cache, and halved until it fits.
static const size_t LARGEST_ARRAY = (size_t)1 << 30, SMALLEST_ARRAY = 64 << 20;

void probe_check(cudaError_t status, const char *call) {
    if (status == cudaSuccess) return;
    printf("error: %.*s: %s\n", (int)strcspn(call, "("), call, cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

void probe_print(const char *name, size_t parameter, double value) {
    printf("%s %zu %.6g\n", name, parameter, value);
}

int probe_attribute(const Card *card, enum cudaDeviceAttr attribute) {
    int value = 0;
    MUST(cudaDeviceGetAttribute(&value, attribute, card->device));
    return value;
}

double probe_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double probe_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_numbers);
    return values[count / 2];
}

static double time_repeats(TimedWork work, const void *context, int repeats) {
    MUST(cudaDeviceSynchronize());
    double start = probe_seconds();
    for (int i = 0; i < repeats; i++) probe_check(work(context), "the timed work");
    MUST(cudaDeviceSynchronize());
    return (probe_seconds() - start) / repeats;
}

double probe_time_once(TimedWork work, const void *context) {
    return time_repeats(work, context, 1);
}

double probe_time(TimedWork work, const void *context) {
    probe_time_once(work, context);
    double fitting = SAMPLE_SECONDS / probe_time_once(work, context), samples[SAMPLES];
    int repeats = fitting < MOST_REPEATS ? (int)fitting + 1 : MOST_REPEATS;
    for (int i = 0; i < SAMPLES; i++) samples[i] = time_repeats(work, context, repeats);
    return probe_median(samples, SAMPLES);
}

static void measure_start_up(int device) {
    int devices;
    void *first, *second;
    double start = probe_seconds();
    MUST(cudaGetDeviceCount(&devices));
    double driver = probe_seconds();
    MUST(cudaSetDevice(device));
    MUST(cudaFree(NULL));
    double context = probe_seconds();
    MUST(cudaMalloc(&first, 4096));
    double allocated = probe_seconds();
    MUST(cudaMalloc(&second, 4096));
    double again = probe_seconds();
    probe_print("driver_start", 0, driver - start);
    probe_print("context_creation", 0, context - driver);
    probe_print("first_allocation", 0, allocated - context);
    probe_print("later_allocation", 0, again - allocated);
}

static Card prepare_card(int device) {
    Card card = {.device = device, .bytes = LARGEST_ARRAY};
    size_t free_bytes, total_bytes;
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    while (card.bytes > SMALLEST_ARRAY && 4 * card.bytes > free_bytes) card.bytes /= 2;
    MUST(wsk_workspace_create(&card.workspace));
    MUST(cudaMalloc((void **)&card.from, card.bytes));
    MUST(cudaMalloc((void **)&card.to, card.bytes));
    MUST(workload_fill(card.from, card.bytes / sizeof(float)));
    MUST(workload_fill(card.to, card.bytes / sizeof(float)));
    return card;
}

int main(int argc, char **argv) {
    int device = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    measure_start_up(device);
    Card card = prepare_card(device);
    measure_launches();
    measure_host_copies(&card);
    measure_pinning();
    measure_device_memory(&card);
    measure_peers(&card);
    measure_managed(&card);
    measure_overlap(&card);
    measure_peaks(&card);
    return 0;
}
