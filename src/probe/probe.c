// The probe's clock, and its output.
#include "probe/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "probe/workloads.h"

enum { SAMPLES = 5, MOST_REPEATS = 2000 };
enum { HOST_SAMPLES = 21, HOST_REPEATS = 50 };
// Enough for a slow host to queue a go.
enum { WAIT_CYCLES = 400000, WAIT_CYCLES_PER_REPEAT = 40000 };
static const double SAMPLE_SECONDS = 0.004;

void probe_check(cudaError_t status, const char *call) {
    if (status == cudaSuccess) return;
    printf("error: %.*s: %s\n", (int)strcspn(call, "("), call, cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

void probe_print(const char *name, size_t parameter, double value) {
    printf("%s %zu %.6g\n", name, parameter, value);
}

void probe_constant(const char *name, double value) { probe_print(name, 0, value); }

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

double probe_time_on_host(TimedWork work, const void *context) {
    double samples[HOST_SAMPLES];
    for (int i = 0; i < HOST_SAMPLES; i++) {
        MUST(cudaDeviceSynchronize());
        double start = probe_seconds();
        for (int go = 0; go < HOST_REPEATS; go++) probe_check(work(context), "the timed work");
        samples[i] = (probe_seconds() - start) / HOST_REPEATS;
    }
    MUST(cudaDeviceSynchronize());
    return probe_median(samples, HOST_SAMPLES);
}

double probe_time_queued(TimedWork work, const void *context, int repeats) {
    double samples[SAMPLES];
    cudaEvent_t start, end;
    MUST(cudaEventCreate(&start));
    MUST(cudaEventCreate(&end));
    for (int i = 0; i < SAMPLES; i++) {
        MUST(workload_wait(WAIT_CYCLES + (long long)repeats * WAIT_CYCLES_PER_REPEAT));
        MUST(cudaEventRecord(start, 0));
        for (int go = 0; go < repeats; go++) probe_check(work(context), "the timed work");
        MUST(cudaEventRecord(end, 0));
        MUST(cudaEventSynchronize(end));
        float milliseconds;
        MUST(cudaEventElapsedTime(&milliseconds, start, end));
        samples[i] = milliseconds * 1e-3;
    }
    MUST(cudaEventDestroy(start));
    MUST(cudaEventDestroy(end));
    return probe_median(samples, SAMPLES);
}

cudaError_t probe_launch_empty(const void *unused) {
    (void)unused;
    return workload_empty(1, 32, 0, 0);
}

double probe_time_kernel(TimedWork work, const void *context) {
    static double empty;
    if (empty == 0) empty = probe_time_queued(probe_launch_empty, NULL, 1);
    return probe_time_queued(work, context, 1) - empty;
}
