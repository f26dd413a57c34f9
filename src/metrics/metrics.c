// Finds metrics by name, and evaluates them on a profile's samples.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "metrics/estimated.h"
#include "metrics/tables.h"
#include "record/formula.h"

const Metric *metric_table(bool events, size_t *count) {
    *count = events ? nvprof_event_count : nvprof_metric_count;
    return events ? nvprof_events : nvprof_metrics;
}

const Metric *metric_named(const char *name, bool event) {
    size_t count;
    const Metric *table = metric_table(event, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i].name, name) == 0) return &table[i];
    return NULL;
}

const Metric *metric_with_id(uint32_t id) {
    for (size_t i = 0; i < nvprof_metric_count; i++)
        if (nvprof_metrics[i].id == id) return &nvprof_metrics[i];
    return NULL;
}

// COUNT_KINDS if there is none.
static Count count_named(const char *name) {
    Count count = 0;
    while (count < COUNT_KINDS && strcmp(count_name(count), name) != 0) count++;
    return count;
}

// ESTIMATE_KINDS if there is none.
static Estimate estimate_named(const char *name) {
    Estimate estimate = 0;
    while (estimate < ESTIMATE_KINDS && strcmp(estimate_name(estimate), name) != 0) estimate++;
    return estimate;
}

// Evaluates what the time model's counters give for `name`, which is not one of them.
static bool derive_from_estimates(const char *name, const char *formula, CounterLookup lookup,
                                  void *context, double *value) {
    if (formula) return formula_evaluate(formula, lookup, context, value);
    static const char rate[] = ".per_second";
    char amount[256];
    double ns;
    if (!text_ends_with(name, ".sum.per_second") || strlen(name) >= sizeof amount) return false;
    snprintf(amount, sizeof amount, "%.*s", (int)(strlen(name) - strlen(rate)), name);
    if (!lookup(context, amount, value) || !lookup(context, COUNTER_TIME, &ns)) return false;
    *value = ns > 0 ? *value / ns * 1e9 : UNKNOWN(double);
    return true;
}

static bool is_simulated_counter(void *unused, const char *name, double *value) {
    *value = 1;
    return count_named(name) < COUNT_KINDS || estimate_named(name) < ESTIMATE_KINDS ||
           strcmp(name, COUNTER_THEORETICAL_OCCUPANCY) == 0 ||
           derive_from_estimates(name, estimated_formula(name), is_simulated_counter, unused,
                                 value);
}

bool metric_is_simulated(const Metric *metric) {
    const char *formula = estimated_formula(metric->name) ?: metric->formula;
    double unused;
    return formula && formula_evaluate(formula, is_simulated_counter, NULL, &unused);
}

void metric_stat_add(MetricStat *stat, const MetricStat *more) {
    if (more->launches <= 0) return;
    stat->min = stat->launches ? fmin(stat->min, more->min) : more->min;
    stat->max = stat->launches ? fmax(stat->max, more->max) : more->max;
    stat->sum += more->sum;
    if (__builtin_add_overflow(stat->launches, more->launches, &stat->launches))
        stat->launches = INT64_MAX;
    if (more->source > stat->source) stat->source = more->source;
}

void metric_stat_add_total(MetricStat *stat, const MetricTotal *total) {
    if (!isfinite(total->avg)) return;
    metric_stat_add(stat,
                    &(MetricStat){total->min, total->max, total->avg * (double)total->launches,
                                  total->launches, total->source});
}

// What a name stands for, worked out once.
typedef struct {
    char *key;
    Text text;            // 0 if no record has it
    const Metric *metric; // NULL for a counter
    Count count;          // or COUNT_KINDS
    Estimate estimate;    // or ESTIMATE_KINDS
    const char *estimated_formula;
} ResolvedName;

// What there is on one kernel, as vectors.
typedef struct {
    Text key;
    const Sample **samples;
    const MetricTotal **totals;
    struct {
        const char *key; // a ResolvedName's
        MetricStat value;
    } * stats; // a map of those that have been asked for
} KernelData;

// A sample's part of the counters.
typedef struct {
    size_t first, count;
} CounterRun;

// On the software device, the rows of either table that are 0 where there is no record.
typedef struct {
    CounterRun own, estimates;
    Count kinds_counted;
    Estimate kinds_estimated;
} SampleCounters;

struct Metrics {
    const Profile *profile;
    const Counter **counters; // by process, sample and name
    SampleCounters *samples;
    KernelData *kernels;
    ResolvedName *names;
};

static int by_sample_and_name(const void *left, const void *right) {
    const Counter *a = *(const Counter *const *)left, *b = *(const Counter *const *)right;
    int order = COMPARE(pair_key(a->pid, a->sample), pair_key(b->pid, b->sample));
    if (!order) order = COMPARE(a->name, b->name);
    return order ? order : COMPARE(a, b);
}

// The last that has the name, or NULL.
static const Counter *find_counter(const Metrics *metrics, CounterRun run, Text name) {
    if (!name || !run.count) return NULL;
    const Counter **counters = metrics->counters + run.first;
    size_t low = 0;
    for (size_t high = run.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (counters[middle]->name <= name)
            low = middle;
        else
            high = middle;
    }
    return counters[low]->name == name ? counters[low] : NULL;
}

// A counter that holds a whole number, from 0 to `most`.
static uint32_t whole_counter(const Metrics *metrics, CounterRun run, Text name, uint32_t otherwise,
                              uint32_t most) {
    const Counter *counter = find_counter(metrics, run, name);
    return counter ? (uint32_t)fmin(fmax(counter->value, 0), most) : otherwise;
}

static void index_counters(Metrics *metrics) {
    const Profile *profile = metrics->profile;
    arreach(counter, profile->counters) arrput(metrics->counters, counter);
    arrsort(metrics->counters, by_sample_and_name);
    struct {
        uint64_t key;
        CounterRun value;
    } *runs = NULL;
    for (size_t first = 0, end = 0; first < arrlenu(metrics->counters); first = end) {
        const Counter *head = metrics->counters[first];
        while (end < arrlenu(metrics->counters) && metrics->counters[end]->pid == head->pid &&
               metrics->counters[end]->sample == head->sample)
            end++;
        hmput(runs, pair_key(head->pid, head->sample), ((CounterRun){first, end - first}));
    }
    Text counted = profile_find_text(profile, COUNTER_KINDS_COUNTED),
         estimated = profile_find_text(profile, COUNTER_KINDS_ESTIMATED),
         shared = profile_find_text(profile, COUNTER_ESTIMATES_OF);
    arreach(sample, profile->samples) {
        CounterRun own = hmget(runs, pair_key(sample->pid, sample->id));
        uint32_t holder = whole_counter(metrics, own, shared, sample->id, UINT32_MAX);
        CounterRun estimates = hmget(runs, pair_key(sample->pid, holder));
        SampleCounters counters = {
            own, estimates,
            sample->source == SOURCE_COUNTED
                ? whole_counter(metrics, own, counted, DEFAULT_KINDS_COUNTED, COUNT_KINDS)
                : 0,
            whole_counter(metrics, estimates, estimated, 0, ESTIMATE_KINDS)};
        arrput(metrics->samples, counters);
    }
    hmfree(runs);
}

static KernelData *kernel_data_of(Metrics *metrics, Text kernel) {
    KernelData empty = {.key = kernel};
    if (hmgeti(metrics->kernels, kernel) < 0) hmputs(metrics->kernels, empty);
    return hmgetp(metrics->kernels, kernel);
}

Metrics *metrics_new(const Profile *profile) {
    Metrics *metrics = xcalloc(1, sizeof *metrics);
    metrics->profile = profile;
    sh_new_arena(metrics->names);
    index_counters(metrics);
    arreach(sample, profile->samples) {
        KernelData *data = kernel_data_of(metrics, sample->kernel);
        arrput(data->samples, sample);
    }
    arreach(total, profile->metric_totals) {
        KernelData *data = kernel_data_of(metrics, total->kernel);
        arrput(data->totals, total);
    }
    return metrics;
}

void metrics_free(Metrics *metrics) {
    if (!metrics) return;
    for (ptrdiff_t i = 0; i < hmlen(metrics->kernels); i++) {
        arrfree(metrics->kernels[i].samples);
        arrfree(metrics->kernels[i].totals);
        hmfree(metrics->kernels[i].stats);
    }
    hmfree(metrics->kernels);
    shfree(metrics->names);
    arrfree(metrics->samples);
    arrfree(metrics->counters);
    free(metrics);
}

// The names are a cache, so a const index may add to them.
static ResolvedName resolve_metric_name(const Metrics *metrics, const char *text) {
    Metrics *cache = (Metrics *)metrics;
    const ResolvedName *known = shgetp_null(cache->names, text);
    if (known) return *known;
    const Metric *metric = metric_named(text, false);
    ResolvedName name = {(char *)text,
                         profile_find_text(metrics->profile, text),
                         metric ? metric : metric_named(text, true),
                         count_named(text),
                         estimate_named(text),
                         estimated_formula(text)};
    shputs(cache->names, name);
    return *shgetp(cache->names, text);
}

typedef struct {
    const Metrics *metrics;
    const SampleCounters *counters;
    Source source; // the least certain of the counters that were read
} Evaluation;

static bool read_recorded(Evaluation *evaluation, ResolvedName name, double *value) {
    const SampleCounters *counters = evaluation->counters;
    bool estimated = name.estimate < counters->kinds_estimated;
    const Counter *found = find_counter(evaluation->metrics,
                                        estimated ? counters->estimates : counters->own, name.text);
    *value = found ? found->value : 0;
    Source source = estimated ? SOURCE_ESTIMATED : found ? found->source : evaluation->source;
    if (source > evaluation->source) evaluation->source = source;
    return found || estimated || name.count < counters->kinds_counted;
}

static bool read_counter(void *context, const char *text, double *value) {
    Evaluation *evaluation = context;
    ResolvedName name = resolve_metric_name(evaluation->metrics, text);
    return read_recorded(evaluation, name, value) ||
           (evaluation->counters->kinds_estimated &&
            derive_from_estimates(text, name.estimated_formula, read_counter, context, value));
}

// nvprof does not say where its levels begin; any work at all is at least level 1.
static double utilization_level_of(double percent) {
    return percent >= 100 ? 10 : ceil(percent / 10);
}

bool metrics_evaluate(const Metrics *metrics, const Sample *sample, const char *text, double *value,
                      Source *source) {
    ResolvedName name = resolve_metric_name(metrics, text);
    Evaluation evaluation = {metrics, &metrics->samples[sample - metrics->profile->samples],
                             sample->source};
    if (!name.metric) {
        if (!read_counter(&evaluation, text, value)) return false;
    } else if (!read_recorded(&evaluation, name, value)) {
        const char *formula = evaluation.counters->kinds_estimated && name.estimated_formula
                                  ? name.estimated_formula
                                  : name.metric->formula;
        if (!formula || !formula_evaluate(formula, read_counter, &evaluation, value)) return false;
        if (name.metric->unit == UNIT_LEVEL) *value = utilization_level_of(*value);
    }
    if (source) *source = evaluation.source;
    return true;
}

bool metrics_of_sample(const Metrics *metrics, const Sample *sample, const char *name,
                       double *value, Source *source) {
    return metrics_evaluate(metrics, sample, name, value, source) && isfinite(*value);
}

static MetricStat stat_of_kernel(const Metrics *metrics, const KernelData *data,
                                 ResolvedName name) {
    MetricStat stat = {0};
    arreach(sample, data->samples) {
        double value;
        Source source;
        if (metrics_of_sample(metrics, *sample, name.key, &value, &source))
            metric_stat_add(&stat, &(MetricStat){value, value, value, 1, source});
    }
    arreach(total, data->totals) {
        if ((*total)->name == name.text) metric_stat_add_total(&stat, *total);
    }
    return stat;
}

// A rule may ask once for each launch, so the answers are kept.
bool metrics_of_kernel(const Metrics *metrics, Text kernel, const char *text, MetricStat *stat) {
    *stat = (MetricStat){0};
    KernelData *data = hmgetp_null(((Metrics *)metrics)->kernels, kernel);
    if (!data) return false;
    ResolvedName name = resolve_metric_name(metrics, text);
    if (hmgeti(data->stats, name.key) < 0) {
        MetricStat fresh = stat_of_kernel(metrics, data, name);
        hmput(data->stats, name.key, fresh);
    }
    *stat = hmget(data->stats, name.key);
    return stat->launches > 0;
}

bool metrics_over_time(const Metrics *metrics, Text kernel, const char *name, double *average,
                       Source *source) {
    MetricStat stat;
    if (!metrics_of_kernel(metrics, kernel, name, &stat)) return false;
    double sum = 0, time = 0, value, ns;
    const KernelData *data = hmgetp(((Metrics *)metrics)->kernels, kernel);
    arreach(sample, stat.min < stat.max ? data->samples : NULL) {
        if (metrics_of_sample(metrics, *sample, COUNTER_TIME, &ns, NULL) &&
            metrics_of_sample(metrics, *sample, name, &value, NULL))
            sum += value * ns, time += ns;
    }
    *average = time > 0 ? sum / time : metric_average(&stat);
    *source = stat.source;
    return true;
}

bool metrics_count(const Metrics *metrics, Text kernel, Count count, double *per_launch) {
    MetricStat stat;
    if (!metrics_of_kernel(metrics, kernel, count_name(count), &stat)) return false;
    *per_launch = metric_average(&stat);
    return true;
}
