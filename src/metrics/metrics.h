// nvprof's metrics and events, as formulas over counters, whichever back end counted them.
#pragma once

#include "profile/profile.h"
#include "record/counts.h"

typedef enum {
    UNIT_COUNT,
    UNIT_RATIO,
    UNIT_PERCENT,    // 0 to 100
    UNIT_THROUGHPUT, // bytes a second
    UNIT_LEVEL,      // 0 to 10
    UNIT_EVENT,      // a count that --events offers
} MetricUnit;

typedef struct {
    const char *name;
    uint32_t id; // nvprof's, less METRIC_ID_BASE; tables follow its order. 0 for events
    MetricUnit unit;
    const char *description; // nvprof's Metric Description column
    const char *meaning;     // for --query-metrics
    const char *formula;     // see record/formula.h; NULL if no current chip can give it
} Metric;

enum { METRIC_ID_BASE = 0x1400000 };

// All metrics, or all events.
const Metric *metric_table(bool events, size_t *count);
// NULL if there is none.
const Metric *metric_named(const char *name, bool event);
const Metric *metric_with_id(uint32_t id);

// Whether the software device counts or estimates all that a metric needs.
bool metric_is_simulated(const Metric *metric);

// A value over the sampled launches of a kernel.
typedef struct {
    double min, max, sum;
    int64_t launches;
    Source source;
} MetricStat;

static inline double metric_average(const MetricStat *stat) {
    return stat->sum / (double)stat->launches;
}

// Adds launches to a stat, which starts zeroed.
void metric_stat_add(MetricStat *stat, const MetricStat *more);
void metric_stat_add_total(MetricStat *stat, const MetricTotal *total);

// An index over a finished profile's samples, which must outlive it.
typedef struct Metrics Metrics;
Metrics *metrics_new(const Profile *profile);
void metrics_free(Metrics *metrics);

// `name` is a metric, an event or a counter. False if the profile cannot give it: it was not
// collected, or it is a share of nothing (branch_efficiency with no branches).
bool metrics_of_sample(const Metrics *metrics, const Sample *sample, const char *name,
                       double *value, Source *source);
// The same, but a share of nothing is unknown, and not false.
bool metrics_evaluate(const Metrics *metrics, const Sample *sample, const char *name, double *value,
                      Source *source);
// Over all processes and devices. Also reads the summaries of an imported log.
bool metrics_of_kernel(const Metrics *metrics, Text kernel, const char *name, MetricStat *stat);
// The average in which each launch weighs as its time, or all alike where that is not known.
bool metrics_over_time(const Metrics *metrics, Text kernel, const char *name, double *average,
                       Source *source);
// The average of a counter of counts.h over a kernel's samples.
bool metrics_count(const Metrics *metrics, Text kernel, Count count, double *per_launch);
