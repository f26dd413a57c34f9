// Finds metrics by name, and evaluates them on a profile's samples.
#include <math.h>
#include <string.h>

#include "base/memory.h"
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

static bool is_in_count_table(void *unused, const char *name, double *value) {
    (void)unused;
    *value = 1;
    return count_named(name) < COUNT_KINDS || strcmp(name, COUNTER_ACHIEVED_OCCUPANCY) == 0 ||
           strcmp(name, COUNTER_THEORETICAL_OCCUPANCY) == 0;
}

bool metric_is_counted(const Metric *metric) {
    double unused;
    return metric->formula && formula_evaluate(metric->formula, is_in_count_table, NULL, &unused);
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
} ResolvedName;

// What there is on one kernel, as vectors.
typedef struct {
    Text key;
    const Sample **samples;
    const MetricTotal **totals;
} KernelData;

struct Metrics {
    const Profile *profile;
    const Counter **counters; // by process, sample and name
    struct CounterRun {
        size_t first, count;
        Count kinds_counted; // if it is the software device's
    } * spans;               // each sample's part of `counters`
    KernelData *kernels;
    ResolvedName *names;
};

static int by_sample_and_name(const void *left, const void *right) {
    const Counter *a = *(const Counter *const *)left, *b = *(const Counter *const *)right;
    int order = COMPARE(pair_key(a->pid, a->sample), pair_key(b->pid, b->sample));
    return order ? order : COMPARE(a->name, b->name);
}

static void index_counters(Metrics *metrics) {
    const Profile *profile = metrics->profile;
    arreach(counter, profile->counters) arrput(metrics->counters, counter);
    arrsort(metrics->counters, by_sample_and_name);
    struct {
        uint64_t key;
        struct CounterRun value;
    } *spans = NULL;
    hmdefault(spans, (struct CounterRun){.kinds_counted = (Count)DEFAULT_KINDS_COUNTED});
    Text kinds = profile_find_text(profile, COUNTER_KINDS_COUNTED);
    for (size_t first = 0, end = 0; first < arrlenu(metrics->counters); first = end) {
        const Counter *head = metrics->counters[first];
        double counted = DEFAULT_KINDS_COUNTED;
        for (; end < arrlenu(metrics->counters) && metrics->counters[end]->pid == head->pid &&
               metrics->counters[end]->sample == head->sample;
             end++)
            if (kinds && metrics->counters[end]->name == kinds)
                counted = fmin(fmax(metrics->counters[end]->value, 0), COUNT_KINDS);
        hmput(spans, pair_key(head->pid, head->sample),
              ((struct CounterRun){first, end - first, (Count)counted}));
    }
    arreach(sample, profile->samples) {
        arrput(metrics->spans, hmget(spans, pair_key(sample->pid, sample->id)));
    }
    hmfree(spans);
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
    }
    hmfree(metrics->kernels);
    shfree(metrics->names);
    arrfree(metrics->spans);
    arrfree(metrics->counters);
    free(metrics);
}

// The names are a cache, so a const index may add to them.
static ResolvedName resolve_metric_name(const Metrics *metrics, const char *text) {
    Metrics *cache = (Metrics *)metrics;
    const ResolvedName *known = shgetp_null(cache->names, text);
    if (known) return *known;
    const Metric *metric = metric_named(text, false);
    ResolvedName name = {(char *)text, profile_find_text(metrics->profile, text),
                         metric ? metric : metric_named(text, true), count_named(text)};
    shputs(cache->names, name);
    return name;
}

typedef struct {
    const Metrics *metrics;
    const Sample *sample;
    Source source; // the least certain of the counters that were read
} Evaluation;

static bool read_resolved_counter(Evaluation *evaluation, ResolvedName name, double *value) {
    const Metrics *metrics = evaluation->metrics;
    const Sample *sample = evaluation->sample;
    struct CounterRun span = metrics->spans[sample - metrics->profile->samples];
    const Counter *wanted = &(Counter){.pid = sample->pid, .sample = sample->id, .name = name.text};
    const Counter **found = name.text && span.count
                                ? bsearch(&wanted, metrics->counters + span.first, span.count,
                                          sizeof wanted, by_sample_and_name)
                                : NULL;
    *value = found ? (*found)->value : 0;
    if (found && (*found)->source > evaluation->source) evaluation->source = (*found)->source;
    return found || (sample->source == SOURCE_COUNTED && name.count < span.kinds_counted);
}

static bool read_counter(void *context, const char *name, double *value) {
    Evaluation *evaluation = context;
    return read_resolved_counter(evaluation, resolve_metric_name(evaluation->metrics, name), value);
}

// nvprof does not say where its levels begin; any work at all is at least level 1.
static double utilization_level_of(double percent) {
    return percent >= 100 ? 10 : ceil(percent / 10);
}

bool metrics_evaluate(const Metrics *metrics, const Sample *sample, const char *text, double *value,
                      Source *source) {
    ResolvedName name = resolve_metric_name(metrics, text);
    Evaluation evaluation = {metrics, sample, sample->source};
    if (!read_resolved_counter(&evaluation, name, value)) {
        if (!name.metric || !name.metric->formula ||
            !formula_evaluate(name.metric->formula, read_counter, &evaluation, value))
            return false;
        if (name.metric->unit == UNIT_LEVEL) *value = utilization_level_of(*value);
    }
    if (source) *source = evaluation.source;
    return true;
}

bool metrics_of_sample(const Metrics *metrics, const Sample *sample, const char *name,
                       double *value, Source *source) {
    return metrics_evaluate(metrics, sample, name, value, source) && isfinite(*value);
}

bool metrics_of_kernel(const Metrics *metrics, Text kernel, const char *name, MetricStat *stat) {
    *stat = (MetricStat){0};
    const KernelData *data = hmgetp_null(((Metrics *)metrics)->kernels, kernel);
    if (!data) return false;
    arreach(sample, data->samples) {
        double value;
        Source source;
        if (metrics_of_sample(metrics, *sample, name, &value, &source))
            metric_stat_add(stat, &(MetricStat){value, value, value, 1, source});
    }
    Text text = resolve_metric_name(metrics, name).text;
    arreach(total, data->totals) {
        if ((*total)->name == text) metric_stat_add_total(stat, *total);
    }
    return stat->launches > 0;
}

bool metrics_count(const Metrics *metrics, Text kernel, Count count, double *per_launch) {
    MetricStat stat;
    if (!metrics_of_kernel(metrics, kernel, count_name(count), &stat)) return false;
    *per_launch = metric_average(&stat);
    return true;
}
