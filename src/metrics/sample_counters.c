// Sorts a profile's counters by sample, and finds the samples that are alike.
#include "metrics/sample_counters.h"

#include <math.h>
#include <string.h>

typedef struct {
    uint64_t key; // a process and a sample
    CounterRun value;
} RunOfSample;

static uint64_t sample_key_of(const Counter *counter) {
    return pair_key(counter->pid, counter->sample);
}

static int by_sample_and_name(const void *left, const void *right) {
    const Counter *a = *(const Counter *const *)left, *b = *(const Counter *const *)right;
    return COMPARE(sample_key_of(a), sample_key_of(b)) ?: COMPARE(a->name, b->name) ?: COMPARE(a, b);
}

const Counter *counter_run_find(CounterRun run, Text name) {
    if (!name || !run.count) return NULL;
    size_t low = 0;
    for (size_t high = run.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (run.first[middle]->name <= name)
            low = middle;
        else
            high = middle;
    }
    return run.first[low]->name == name ? run.first[low] : NULL;
}

// A map. `counters` are sorted.
static RunOfSample *runs_of_samples(const Counter **counters) {
    RunOfSample *runs = NULL;
    for (size_t first = 0, end = 0; first < arrlenu(counters); first = end) {
        uint64_t key = sample_key_of(counters[first]);
        while (end < arrlenu(counters) && sample_key_of(counters[end]) == key) end++;
        hmput(runs, key, ((CounterRun){counters + first, end - first}));
    }
    return runs;
}

static uint64_t bits_of_value(const Counter *counter) {
    uint64_t bits;
    memcpy(&bits, &counter->value, sizeof bits);
    return bits;
}

static uint64_t hash_of_run(CounterRun run) {
    uint64_t hash = 0;
    for (size_t i = 0; i < run.count; i++)
        hash = (hash ^ hash >> 32 ^ bits_of_value(run.first[i]) ^ run.first[i]->name) *
               0x9e3779b97f4a7c15;
    return hash;
}

static bool are_alike(const SampleCounters *a, const SampleCounters *b) {
    if (a->source != b->source || a->own.count != b->own.count ||
        a->kinds_estimated != b->kinds_estimated ||
        (a->kinds_estimated && a->estimates.first != b->estimates.first))
        return false;
    for (size_t i = 0; i < a->own.count; i++) {
        const Counter *x = a->own.first[i], *y = b->own.first[i];
        if (x->name != y->name || bits_of_value(x) != bits_of_value(y) || x->source != y->source)
            return false;
    }
    return true;
}

// A counter that holds a whole number, from 0 to `most`.
static uint32_t whole_counter(CounterRun run, Text name, uint32_t otherwise, uint32_t most) {
    const Counter *counter = counter_run_find(run, name);
    return counter ? (uint32_t)fmin(fmax(counter->value, 0), most) : otherwise;
}

CounterIndex counter_index_of(const Profile *profile) {
    CounterIndex index = {0};
    arreach(counter, profile->counters) arrput(index.counters, counter);
    arrsort(index.counters, by_sample_and_name);
    RunOfSample *runs = runs_of_samples(index.counters);
    struct {
        uint64_t key; // a hash
        uint32_t value;
    } *places = NULL;
    Text counted = profile_find_text(profile, COUNTER_KINDS_COUNTED),
         estimated = profile_find_text(profile, COUNTER_KINDS_ESTIMATED),
         shared = profile_find_text(profile, COUNTER_ESTIMATES_OF);
    arreach(sample, profile->samples) {
        SampleCounters one = {.own = hmget(runs, pair_key(sample->pid, sample->id)),
                              .source = sample->source};
        uint32_t holder = whole_counter(one.own, shared, sample->id, UINT32_MAX);
        one.estimates = hmget(runs, pair_key(sample->pid, holder));
        one.kinds_estimated = whole_counter(one.estimates, estimated, 0, ESTIMATE_KINDS);
        if (sample->source == SOURCE_COUNTED)
            one.kinds_counted = whole_counter(one.own, counted, DEFAULT_KINDS_COUNTED, COUNT_KINDS);
        uint64_t hash = hash_of_run(one.own);
        if (hmgeti(places, hash) < 0 || !are_alike(&index.distinct[hmget(places, hash)], &one)) {
            hmput(places, hash, (uint32_t)arrlenu(index.distinct));
            arrput(index.distinct, one);
        }
        arrput(index.of_sample, hmget(places, hash));
    }
    hmfree(places);
    hmfree(runs);
    return index;
}

void counter_index_free(CounterIndex *index) {
    arrfree(index->counters);
    arrfree(index->distinct);
    arrfree(index->of_sample);
}
