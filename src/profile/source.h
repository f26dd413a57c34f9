// Where a profile's numbers come from, and what its records take in. Code above this folder asks
// here, and cannot see which back end ran.
#pragma once

#include "profile/profile.h"

typedef enum {
    NUMBERS_TIMES,       // how long work takes on the device, and so the calls that wait for it
    NUMBERS_COUNTS,      // what kernels do: instructions, requests, sectors
    NUMBERS_TRAFFIC,     // the bytes that pass the caches, and reach device memory
    NUMBERS_COMPILATION, // the time that the driver takes to compile PTX
    NUMBERS_STARTUP,     // and to start, to create a context and to load code
    NUMBER_KINDS
} NumberKind;

typedef struct {
    Source source; // SOURCE_ABSENT if no run that is recorded in this way has such numbers
    // Sentences. Both are there if the numbers are absent. Otherwise `reason` is why some of them
    // may be missing, and NULL if that has no one cause.
    const char *reason, *remedy;
} NumberSource;

// Of the numbers that the profile has, or would have: it need hold no record yet.
NumberSource profile_source(const Profile *profile, NumberKind kind);

static inline bool profile_gives(const Profile *profile, NumberKind kind) {
    return profile_source(profile, kind).source != SOURCE_ABSENT;
}

static inline bool profile_times_are_estimated(const Profile *profile) {
    return profile_source(profile, NUMBERS_TIMES).source == SOURCE_ESTIMATED;
}

bool profile_counters_were_denied(const Profile *profile);
// Whether a GPU ran the program, and the software device counted launches that were captured there.
bool profile_counts_are_captured(const Profile *profile);

typedef enum {
    // Times include what it costs to trace each call and each migration.
    TRAIT_TRACING_IN_TIMES = 1 << 0,
    // A process's `start` is when profiling began.
    TRAIT_STARTS_WITH_PROFILING = 1 << 1,
    // That was while the driver started, which the process's first call waited for.
    TRAIT_STARTS_IN_DRIVER = 1 << 2,
    // Kernels may be those of libraries that come only as machine code, such as cuBLAS.
    TRAIT_BINARY_LIBRARIES = 1 << 3,
    // It came from a command line of warpsight's, which can be run again with more options, and on
    // the kind of host that `warpsight bench` measured.
    TRAIT_REPEATABLE = 1 << 4,
    // It may hold the values of nvprof's metrics, without the counters that they were made of.
    TRAIT_READY_METRICS = 1 << 5,
    // If it has both counters and a trace, then both were asked for.
    TRAIT_TRACE_BESIDE_COUNTERS = 1 << 6,
    // Records that are lost or cut off have a notice that says so.
    TRAIT_LOSSES_IN_NOTICES = 1 << 7,
} ProfileTrait;

bool profile_has_trait(const Profile *profile, ProfileTrait trait);

// Only to be shown. "gpu", "soft" or "import".
const char *profile_backend_name(const Profile *profile);
// "measured on the GPU"; NULL for a profile that was read from another tool's file, or from several
// unlike ones.
const char *profile_source_phrase(const Profile *profile);

// For a profile that sums others: it has their sources if they all agree, else those of an import.
void profile_merge_source(Profile *sum, const Profile *part, bool is_first);
