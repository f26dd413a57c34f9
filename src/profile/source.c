// What each back end's numbers are: a row for each, which is all that tells them apart.
#include "profile/source.h"

#include "profile/index.h"

typedef struct {
    const char *name, *phrase;
    NumberSource numbers[NUMBER_KINDS];
    unsigned traits;
} BackendRow;

// clang-format off
#define MEASURED {.source = SOURCE_MEASURED}
#define ESTIMATED {.source = SOURCE_ESTIMATED}
#define SOFT_COUNTS {SOURCE_COUNTED, \
                     "The software device counts a launch only if it runs to its end.", NULL}
#define NO_DRIVER {SOURCE_ABSENT, \
                   "The software device does not model the driver's start or its compiler.", \
                   "Run on a GPU for the time that the driver takes to start and to compile."}

static const BackendRow backends[] = {
    [BACKEND_GPU] = {
        .name = "gpu",
        .phrase = "measured on the GPU",
        .numbers[NUMBERS_TIMES] = MEASURED,
        .numbers[NUMBERS_COUNTS] = MEASURED,
        .numbers[NUMBERS_TRAFFIC] = MEASURED,
        .numbers[NUMBERS_COMPILATION] = MEASURED,
        .numbers[NUMBERS_STARTUP] = MEASURED,
        .traits = TRAIT_TRACING_IN_TIMES | TRAIT_STARTS_WITH_PROFILING | TRAIT_STARTS_IN_DRIVER |
                  TRAIT_BINARY_LIBRARIES | TRAIT_REPEATABLE},
    [BACKEND_SOFT] = {
        .name = "soft",
        .phrase = "counted, with estimated times",
        .numbers[NUMBERS_TIMES] = ESTIMATED,
        .numbers[NUMBERS_COUNTS] = SOFT_COUNTS,
        .numbers[NUMBERS_TRAFFIC] = ESTIMATED,
        .numbers[NUMBERS_COMPILATION] = NO_DRIVER,
        .numbers[NUMBERS_STARTUP] = NO_DRIVER,
        .traits = TRAIT_STARTS_WITH_PROFILING | TRAIT_REPEATABLE},
    [BACKEND_IMPORT] = {
        .name = "import",
        .numbers[NUMBERS_TIMES] = MEASURED,
        .numbers[NUMBERS_COUNTS] = MEASURED,
        .numbers[NUMBERS_TRAFFIC] = MEASURED,
        .numbers[NUMBERS_COMPILATION] = {
            SOURCE_ABSENT, "The file does not show compilation.",
            "Run the program under warpsight, which records compilation."},
        .numbers[NUMBERS_STARTUP] = MEASURED,
        .traits = TRAIT_TRACING_IN_TIMES | TRAIT_BINARY_LIBRARIES | TRAIT_READY_METRICS |
                  TRAIT_TRACE_BESIDE_COUNTERS | TRAIT_LOSSES_IN_NOTICES},
};

// Of a profile that the software device wrote before it had a time model.
static const BackendRow untimed_soft = {
    .name = "soft",
    .phrase = "counted, with no clock",
    .numbers[NUMBERS_TIMES] = {
        SOURCE_ABSENT, "This profile is from a software device that had no clock.",
        "Profile the program again for times: this profile is older than the time model."},
    .numbers[NUMBERS_COUNTS] = SOFT_COUNTS,
    .numbers[NUMBERS_TRAFFIC] = {
        SOURCE_ABSENT, "This profile is from a software device that had no caches.",
        "Profile the program again for the bytes that reach device memory."},
    .numbers[NUMBERS_COMPILATION] = NO_DRIVER,
    .numbers[NUMBERS_STARTUP] = NO_DRIVER,
    .traits = TRAIT_STARTS_WITH_PROFILING | TRAIT_REPEATABLE};
// clang-format on

// Such a profile has records, but neither a modelled card nor a time for any work.
static bool is_older_than_time_model(const Profile *profile) {
    if (profile->cards) return false;
    arreach(total, profile->totals) {
        if (total->kind <= TOTAL_COPY && is_known(total->time)) return false;
    }
    return profile->totals || profile->samples;
}

static const BackendRow *backend_row(const Profile *profile) {
    if (profile->index->backend == BACKEND_SOFT && is_older_than_time_model(profile))
        return &untimed_soft;
    return &backends[profile->index->backend];
}

bool profile_counters_were_denied(const Profile *profile) {
    arreach(notice, profile->notices) if (notice->level == NOTICE_NO_COUNTERS) return true;
    return false;
}

bool profile_counts_are_captured(const Profile *profile) {
    return profile->index->backend == BACKEND_GPU && profile->samples &&
           arrlast(profile->samples).source == SOURCE_COUNTED;
}

// A record that states its source stands before the table.
static bool source_in_records(const Profile *profile, NumberKind kind, Source *source) {
    if (profile_counts_are_captured(profile) && (kind == NUMBERS_COUNTS || kind == NUMBERS_TRAFFIC))
        return *source = kind == NUMBERS_COUNTS ? SOURCE_COUNTED : SOURCE_ESTIMATED, true;
    if (kind == NUMBERS_COUNTS && profile->samples) return *source = profile->samples->source, true;
    // A log of a run on a modelled card.
    if (profile->cards && backend_row(profile)->numbers[kind].source == SOURCE_MEASURED)
        return *source = SOURCE_ESTIMATED, true;
    if (kind != NUMBERS_COMPILATION) return false;
    arreach(overhead, profile->overheads) {
        if (overhead->kind == OVERHEAD_JIT || overhead->kind == OVERHEAD_JIT_CACHED)
            return *source = backend_row(profile)->numbers[NUMBERS_TIMES].source, true;
    }
    return false;
}

NumberSource profile_source(const Profile *profile, NumberKind kind) {
    NumberSource usual = backend_row(profile)->numbers[kind];
    Source recorded;
    if (!source_in_records(profile, kind, &recorded) || recorded == usual.source ||
        recorded >= SOURCE_ABSENT)
        return usual;
    return (NumberSource){.source = recorded};
}

bool profile_has_trait(const Profile *profile, ProfileTrait trait) {
    return backend_row(profile)->traits & trait;
}

const char *profile_backend_name(const Profile *profile) { return backend_row(profile)->name; }

const char *profile_source_phrase(const Profile *profile) {
    return profile_counts_are_captured(profile)
               ? "timed on the GPU, with counts and estimates from the software device"
               : backend_row(profile)->phrase;
}

void profile_merge_source(Profile *sum, const Profile *part, bool is_first) {
    Backend backend = part->index->backend;
    sum->index->backend = is_first || backend == sum->index->backend ? backend : BACKEND_IMPORT;
}
