// The metrics and events that a profile was asked for.
#include "metrics/selection.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profile/source.h"

enum { FIRST_RAW_ID = 1 << 20 };

static Metric raw_counter(const char *name, bool is_event, size_t index) {
    MetricUnit unit = is_event                                             ? UNIT_EVENT
                      : strstr(name, ".pct")                               ? UNIT_PERCENT
                      : text_ends_with(name, ".sum") || !strchr(name, '.') ? UNIT_COUNT
                                                                           : UNIT_RATIO;
    return (Metric){name, is_event ? 0 : FIRST_RAW_ID + (uint32_t)index, unit, name, name, name};
}

static void add_request(Selection *selection, const Request *request) {
    const Profile *profile = selection->profile;
    const char *name = profile_string(profile, request->name);
    Scope scope;
    if (!scope_parse(&scope, profile_string(profile, request->devices),
                     profile_string(profile, request->kernels)))
        return;
    arreach(item, selection->items) {
        if (strcmp(item->metric.name, name) == 0 &&
            (item->metric.unit == UNIT_EVENT) == request->is_event)
            return (void)arrput(item->scopes, scope);
    }
    const Metric *metric = metric_named(name, request->is_event);
    Selected item = {.metric =
                         metric ? *metric
                                : raw_counter(name, request->is_event, arrlenu(selection->items))};
    arrput(item.scopes, scope);
    arrput(selection->items, item);
}

// By insertion, which keeps the events, whose ids are all 0, as they were given.
static void sort_by_id(Selected *items) {
    for (ptrdiff_t i = 1; i < arrlen(items); i++) {
        Selected item = items[i];
        ptrdiff_t at = i;
        for (; at && items[at - 1].metric.id > item.metric.id; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

// The software device samples all launches, so the choice among them is made here. On a GPU it
// has been made.
static uint64_t *number_invocations(const Profile *profile) {
    uint64_t *invocations = NULL;
    bool is_chosen = profile_counts_are_captured(profile);
    struct {
        uint64_t key, value;
    } *seen = NULL;
    arreach(sample, profile->samples) {
        uint64_t key = pair_key(sample->pid, sample->kernel), count = hmget(seen, key) + 1;
        hmput(seen, key, count);
        arrput(invocations, sample->source == SOURCE_COUNTED && !is_chosen ? count : 0);
    }
    hmfree(seen);
    return invocations;
}

Selection selection_of(const Profile *profile, const Metrics *metrics) {
    Selection selection = {profile, metrics, NULL, number_invocations(profile)};
    arreach(request, profile->requests) add_request(&selection, request);
    for (int events = 0; events < 2 && !profile->requests; events++) {
        size_t count;
        const Metric *table = metric_table(events, &count);
        for (size_t i = 0; i < count; i++) arrput(selection.items, (Selected){.metric = table[i]});
    }
    sort_by_id(selection.items);
    return selection;
}

void selection_free(Selection *selection) {
    arreach(item, selection->items) {
        arreach(scope, item->scopes) scope_free(scope);
        arrfree(item->scopes);
    }
    arrfree(selection->items);
    arrfree(selection->invocations);
}

static bool is_in_scope(const Selection *selection, const Selected *item, const Sample *launch,
                        uint64_t invocation) {
    const Profile *profile = selection->profile;
    arreach(scope, item->scopes) {
        if (scope_matches(scope, launch, profile_string(profile, launch->kernel),
                          profile_kernel_name(profile, launch->kernel), invocation))
            return true;
    }
    return !item->scopes;
}

bool selection_value(const Selection *selection, const Selected *item, const Sample *sample,
                     double *value, Source *source) {
    uint64_t invocation = selection->invocations[sample - selection->profile->samples];
    return is_in_scope(selection, item, sample, invocation) &&
           metrics_evaluate(selection->metrics, sample, item->metric.name, value, source);
}

static KernelSamples *kernel_samples_of(KernelSamples **kernels, bool merged, uint32_t pid,
                                        uint32_t device, Text kernel) {
    KernelSamples empty = {.key = {merged ? 0 : pid, merged ? 0 : device, kernel}};
    if (hmgeti(*kernels, empty.key) < 0) hmputs(*kernels, empty);
    return hmgetp(*kernels, empty.key);
}

KernelSamples *selection_kernels(const Selection *selection, bool merged) {
    KernelSamples *kernels = NULL;
    arreach(sample, selection->profile->samples) {
        KernelSamples *entry =
            kernel_samples_of(&kernels, merged, sample->pid, sample->device, sample->kernel);
        arrput(entry->samples, sample);
    }
    arreach(total, selection->profile->metric_totals) {
        KernelSamples *entry =
            kernel_samples_of(&kernels, merged, total->pid, total->device, total->kernel);
        arrput(entry->totals, total);
    }
    return kernels;
}

void selection_kernels_free(KernelSamples *kernels) {
    for (ptrdiff_t i = 0; i < hmlen(kernels); i++) {
        arrfree(kernels[i].samples);
        arrfree(kernels[i].totals);
    }
    hmfree(kernels);
}

int64_t selection_stat(const Selection *selection, const Selected *item,
                       const KernelSamples *kernel, MetricStat *stat) {
    *stat = (MetricStat){0};
    int64_t undefined = 0;
    arreach(sample, kernel->samples) {
        double value;
        Source source;
        if (!selection_value(selection, item, *sample, &value, &source)) continue;
        if (isfinite(value))
            metric_stat_add(stat, &(MetricStat){value, value, value, 1, source});
        else
            undefined++, stat->source = source;
    }
    Text name = profile_find_text(selection->profile, item->metric.name);
    arreach(total, kernel->totals) {
        Sample launch = {.device = (*total)->device, .kernel = (*total)->kernel};
        if ((*total)->name == name && is_in_scope(selection, item, &launch, 0))
            metric_stat_add_total(stat, *total);
    }
    return stat->launches > INT64_MAX - undefined ? INT64_MAX : stat->launches + undefined;
}
