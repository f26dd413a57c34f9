// What can be made of the time model's counters; private to this folder.
#pragma once

#include "metrics/metrics.h"
#include "record/estimates.h"

// The formula that gives a metric, an event or a counter for a launch that has estimates, or NULL
// if its usual one does. It may name counters that have such a formula themselves.
const char *estimated_formula(const char *name);
