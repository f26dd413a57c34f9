// The numbers under which nvprof's databases keep metrics and events.
#pragma once

#include "metrics/metrics.h"

// NULL if the number is not known.
const Metric *legacy_metric(uint32_t id);
const char *legacy_event(uint32_t id);
