// What the probe's measurements share.
//
// The probe prints a line "NAME PARAMETER VALUE" for each figure, in seconds, bytes a second or
// operations a second. If it fails, its last line is "error: " and a sentence.
#pragma once

#include <warpsight_kernels.h>

#define MUST(call) probe_check(call, #call)

typedef struct {
    int device;
    wsk_workspace *workspace;
    float *from, *to; // on the device, holding random numbers
    size_t bytes;     // of each
} Card;

// Queues or does the work to be timed.
typedef cudaError_t (*TimedWork)(const void *context);

// Ends the probe unless `status` is success.
void probe_check(cudaError_t status, const char *call);
void probe_print(const char *name, size_t parameter, double value);
int probe_attribute(const Card *card, enum cudaDeviceAttr attribute);

double probe_seconds(void);
// Of one go, to its end on the device.
double probe_time_once(TimedWork work, const void *context);
// The median for one go, when many are queued back to back.
double probe_time(TimedWork work, const void *context);
// Sorts the values.
double probe_median(double *values, size_t count);

void measure_launches(void);
void measure_peaks(const Card *card);
void measure_overlap(const Card *card);
void measure_host_copies(const Card *card);
void measure_pinning(void);
void measure_device_memory(const Card *card);
void measure_peers(const Card *card);
void measure_managed(const Card *card);
