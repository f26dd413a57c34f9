// A back end, as the runner knows it: how to build for it, and how to put it under a program.
#pragma once

#include "metrics/metrics.h"
#include "runner/launch/environment.h"

// What one device can count.
typedef struct {
    int id;
    char name[160];
    const Metric **metrics; // a vector
} DeviceOffer;

typedef enum { OFFERS_LISTED, OFFERS_NO_DEVICE, OFFERS_FAILED } OffersStatus;

typedef struct {
    Backend id; // for profile_new
    // Counters take replaying kernels, and so are read on few launches, or in further runs.
    bool replays_kernels;
    // What it builds suits only the GPUs of this host.
    bool builds_for_this_host;

    // nvcc's -arch flag, which the caller frees; or NULL.
    char *(*target_flag)(Error *error);
    // 90 if all its devices are of sm_90; unknown if they differ. It may take a second.
    int (*sm_number)(void);
    // False, with the remedy, if the executable cannot run there. The message calls it `name`.
    bool (*can_run)(const char *path, const char *name, Error *error);
    // Adds what the environment of the program at `path` needs. Warnings become notices.
    bool (*prepare)(Environment *environment, const char *path, Profile *profile, Error *error);
    // Whether a program can start CUDA. If not, `why` is a clause. It may take a second.
    bool (*can_start)(Error *why);
    // Appends the metrics, or events, of each device in a --devices scope to a vector.
    OffersStatus (*list_offers)(const char *devices, bool events, DeviceOffer **offers,
                                Error *error);
} BackendOps;

extern const BackendOps gpu_backend, soft_backend;
