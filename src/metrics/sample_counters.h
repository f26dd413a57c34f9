// Finds the counters of a profile's samples; private to this folder.
#pragma once

#include "profile/profile.h"
#include "record/estimates.h"

// In order of name, and then of arrival.
typedef struct {
    const Counter **first;
    size_t count;
} CounterRun;

// All that a metric can depend on. A run's launches are mostly alike, and share one of these.
typedef struct {
    CounterRun own, estimates;
    Source source;
    // The rows of either table that are 0 where there is no record.
    Count kinds_counted;
    Estimate kinds_estimated;
} SampleCounters;

// All are vectors.
typedef struct {
    const Counter **counters;
    SampleCounters *distinct;
    uint32_t *of_sample; // a place in `distinct`, for each of the profile's samples
} CounterIndex;

CounterIndex counter_index_of(const Profile *profile);
void counter_index_free(CounterIndex *index);

// The last that has the name, or NULL.
const Counter *counter_run_find(CounterRun run, Text name);
