// The probe's clock, and its output.
#include "probe/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 5, MOST_REPEATS = 2000 };
static const double SAMPLE_SECONDS = 0.004;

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
