// What the time model says of a launch, as the values of the hardware's counters.
#pragma once

#include "record/estimates.h"
#include "soft/estimate.h"

typedef struct {
    double of[ESTIMATE_KINDS];
} EstimateCounters;

EstimateCounters estimate_counters(const LaunchEstimate *estimate,
                                   const uint64_t counts[COUNT_KINDS]);
