// Finds metrics by name, and evaluates them on a profile's samples.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "metrics/estimated.h"
#include "metrics/sample_counters.h"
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

// A name's value on samples that are alike.
typedef struct {
    double value;
    uint32_t of; // their place in the CounterIndex, plus 1
    uint8_t source;
    bool is_given;
} Answer;

enum { MOST_ANSWERS = 1024, RECENT_NAMES = 509 };

// What a name stands for, worked out once.
typedef struct {
    const char *spelling;
    Text text;            // 0 if no record has it
    const Metric *metric; // NULL for a counter
    Count count;          // or COUNT_KINDS
    Estimate estimate;    // or ESTIMATE_KINDS
    const char *estimated_formula;
    Answer *answers; // the latest, once it has been evaluated
} ResolvedName;

// What there is on one kernel.
typedef struct {
    Text key;
    const Sample **samples;     // a vector
    const MetricTotal **totals; // a vector
    struct {
        const ResolvedName *key;
        MetricStat value;
    } * stats; // a map of those that have been asked for
} KernelData;

struct Metrics {
    const Profile *profile;
    CounterIndex index;
    KernelData *kernels;
    struct {
        char *key;
        ResolvedName *value;
    } * names;
    ResolvedName *recent[RECENT_NAMES]; // by the address that the caller had the name at
};

static KernelData *kernel_data_of(Metrics *metrics, Text kernel) {
    KernelData empty = {.key = kernel};
    if (hmgeti(metrics->kernels, kernel) < 0) hmputs(metrics->kernels, empty);
    return hmgetp(metrics->kernels, kernel);
}

Metrics *metrics_new(const Profile *profile) {
    Metrics *metrics = xcalloc(1, sizeof *metrics);
    metrics->profile = profile;
    sh_new_arena(metrics->names);
    metrics->index = counter_index_of(profile);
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
    for (ptrdiff_t i = 0; i < shlen(metrics->names); i++) {
        free(metrics->names[i].value->answers);
        free(metrics->names[i].value);
    }
    shfree(metrics->names);
    counter_index_free(&metrics->index);
    free(metrics);
}

static ResolvedName *add_name(Metrics *metrics, const char *text) {
    ResolvedName *name = xmalloc(sizeof *name);
    shput(metrics->names, text, name);
    *name = (ResolvedName){.spelling = shgetp(metrics->names, text)->key,
                           .text = profile_find_text(metrics->profile, text),
                           .metric = metric_named(text, false) ?: metric_named(text, true),
                           .count = count_named(text),
                           .estimate = estimate_named(text),
                           .estimated_formula = estimated_formula(text)};
    return name;
}

// The names are a cache, so a const index may add to them.
static ResolvedName *resolve_metric_name(const Metrics *metrics, const char *text) {
    Metrics *cache = (Metrics *)metrics;
    ResolvedName **recent = &cache->recent[(uintptr_t)text % RECENT_NAMES];
    if (!*recent || strcmp((*recent)->spelling, text) != 0)
        *recent = shget(cache->names, text) ?: add_name(cache, text);
    return *recent;
}

typedef struct {
    const Metrics *metrics;
    const SampleCounters *counters;
    Source source; // the least certain of the counters that were read
} MetricEvaluation;

static bool read_recorded(MetricEvaluation *evaluation, const ResolvedName *name, double *value) {
    const SampleCounters *counters = evaluation->counters;
    bool estimated = name->estimate < counters->kinds_estimated;
    const Counter *found =
        counter_run_find(estimated ? counters->estimates : counters->own, name->text);
    *value = found ? found->value : 0;
    Source source = found ? found->source : estimated ? SOURCE_ESTIMATED : evaluation->source;
    if (source > evaluation->source) evaluation->source = source;
    return found || estimated || name->count < counters->kinds_counted;
}

static bool read_counter(void *context, const char *text, double *value) {
    MetricEvaluation *evaluation = context;
    const ResolvedName *name = resolve_metric_name(evaluation->metrics, text);
    return read_recorded(evaluation, name, value) ||
           (evaluation->counters->kinds_estimated &&
            derive_from_estimates(text, name->estimated_formula, read_counter, context, value));
}

// nvprof does not say where its levels begin; any work at all is at least level 1.
static double utilization_level_of(double percent) {
    return percent >= 100 ? 10 : ceil(percent / 10);
}

static bool evaluate_name(MetricEvaluation *evaluation, const ResolvedName *name, double *value) {
    if (!name->metric) return read_counter(evaluation, name->spelling, value);
    if (read_recorded(evaluation, name, value)) return true;
    const char *formula = evaluation->counters->kinds_estimated && name->estimated_formula
                              ? name->estimated_formula
                              : name->metric->formula;
    if (!formula || !formula_evaluate(formula, read_counter, evaluation, value)) return false;
    if (name->metric->unit == UNIT_LEVEL) *value = utilization_level_of(*value);
    return true;
}

bool metrics_evaluate(const Metrics *metrics, const Sample *sample, const char *text, double *value,
                      Source *source) {
    ResolvedName *name = resolve_metric_name(metrics, text);
    const CounterIndex *index = &metrics->index;
    uint32_t place = index->of_sample[sample - metrics->profile->samples];
    if (!name->answers)
        name->answers = xcalloc(MIN(arrlenu(index->distinct), MOST_ANSWERS), sizeof(Answer));
    Answer *answer = &name->answers[place % MOST_ANSWERS];
    if (answer->of != place + 1) {
        MetricEvaluation evaluation = {metrics, &index->distinct[place], sample->source};
        answer->is_given = evaluate_name(&evaluation, name, &answer->value);
        answer->source = (uint8_t)evaluation.source;
        answer->of = place + 1;
    }
    *value = answer->value;
    if (source && answer->is_given) *source = answer->source;
    return answer->is_given;
}

bool metrics_of_sample(const Metrics *metrics, const Sample *sample, const char *name,
                       double *value, Source *source) {
    return metrics_evaluate(metrics, sample, name, value, source) && isfinite(*value);
}

static MetricStat stat_of_kernel(const Metrics *metrics, const KernelData *data,
                                 const ResolvedName *name) {
    MetricStat stat = {0};
    arreach(sample, data->samples) {
        double value;
        Source source;
        if (metrics_of_sample(metrics, *sample, name->spelling, &value, &source))
            metric_stat_add(&stat, &(MetricStat){value, value, value, 1, source});
    }
    arreach(total, data->totals) {
        if ((*total)->name == name->text) metric_stat_add_total(&stat, *total);
    }
    return stat;
}

// A rule may ask once for each launch, so the answers are kept.
bool metrics_of_kernel(const Metrics *metrics, Text kernel, const char *text, MetricStat *stat) {
    *stat = (MetricStat){0};
    KernelData *data = hmgetp_null(((Metrics *)metrics)->kernels, kernel);
    if (!data) return false;
    const ResolvedName *name = resolve_metric_name(metrics, text);
    if (hmgeti(data->stats, name) < 0) {
        MetricStat fresh = stat_of_kernel(metrics, data, name);
        hmput(data->stats, name, fresh);
    }
    *stat = hmget(data->stats, name);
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
