// How each measure, and each kernel's load, is spread over a job's ranks.
#include "job/parts.h"

typedef struct {
    int64_t value;
    int32_t rank;
} RankValue;

static int least_value_first(const void *left, const void *right) {
    const RankValue *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->rank, b->rank);
}

// Frees the vector. Of two middle values the median is the lower, so that of two ranks one can lag.
static Spread spread_of_values(RankValue *readings) {
    size_t count = arrlenu(readings);
    if (!count)
        return (Spread){UNKNOWN(int64_t), UNKNOWN(int64_t), UNKNOWN(int64_t),
                        UNKNOWN(int32_t), UNKNOWN(int32_t), 0};
    arrsort(readings, least_value_first);
    Spread spread = {readings[0].value, readings[(count - 1) / 2].value, readings[count - 1].value,
                     readings[0].rank,  readings[count - 1].rank,        count};
    arrfree(readings);
    return spread;
}

static int heaviest_kernel_first(const void *left, const void *right) {
    const KernelSpread *a = left, *b = right;
    return a->load.max != b->load.max ? COMPARE(b->load.max, a->load.max)
                                      : COMPARE(a->kernel, b->kernel);
}

static void spread_kernels(Job *job) {
    struct {
        Text key;
        RankValue *value;
    } *kernels = NULL;
    arreach(rank, job->ranks) {
        arreach(load, rank->kernels) {
            RankValue reading = {rank_kernel_load(load, job->load), rank->number};
            if (!is_known(reading.value)) continue;
            RankValue *readings = hmget(kernels, load->kernel);
            arrput(readings, reading);
            hmput(kernels, load->kernel, readings);
        }
    }
    for (ptrdiff_t i = 0; i < hmlen(kernels); i++)
        arrput(job->kernels, ((KernelSpread){kernels[i].key, spread_of_values(kernels[i].value)}));
    hmfree(kernels);
    arrsort(job->kernels, heaviest_kernel_first);
}

void spread_over_ranks(Job *job) {
    for (Measure measure = 0; measure < MEASURES; measure++) {
        RankValue *readings = NULL;
        arreach(rank, job->ranks) {
            if (is_known(rank->measures[measure]))
                arrput(readings, ((RankValue){rank->measures[measure], rank->number}));
        }
        job->spreads[measure] = spread_of_values(readings);
    }
    job->load = MEASURE_COMPUTE;
    if (job->spreads[MEASURE_INSTRUCTIONS].ranks > job->spreads[job->load].ranks)
        job->load = MEASURE_INSTRUCTIONS;
    if (job->spreads[MEASURE_THREADS].ranks > job->spreads[job->load].ranks)
        job->load = MEASURE_THREADS;
    spread_kernels(job);
}
