// Writes launches' estimates, and each kernel's source lines summed over its launches.
//
// An estimate is some fifty records, too many for each of a million launches. So a kernel's later
// launches that are alike form a pool, whose first sample holds the means of them all.
#include "device/watch/estimate_records.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/watch/estimate_counters.h"
#include "record/spool.h"

enum { LAUNCHES_APART = 16 }; // a kernel's first, which have their own estimates
// Launches are alike if their times, blocks, warps and instructions are within this factor.
static const double ALIKE = 1.05;
enum { VARIANTS = 256 };

typedef struct {
    uint32_t sample, launches;
    bool changed;
    EstimateCounters mean, written;
} LaunchPool;

typedef struct {
    int32_t time, blocks, warps, instructions;
    uint32_t variant; // where only the same estimates are shared, a few pools take turns
} LaunchClass;

typedef struct {
    struct EstimatedPlace {
        Text file;
        uint32_t line;
    } key;
    double sums[LINE_SUM_KINDS];
} EstimatedLine;

typedef struct KernelEstimates {
    Text kernel;
    uint64_t launches;
    uint32_t unwritten;   // launches in `lines`
    EstimatedLine *lines; // a map
    struct {
        LaunchClass key;
        LaunchPool *value;
    } * pools;
} KernelEstimates;

static KernelEstimates **unwritten_kernels;
static LaunchPool **changed_pools;

static KernelEstimates *estimates_of_kernel(const LibraryKernel *kernel) {
    static struct {
        const LibraryKernel *key;
        KernelEstimates *value;
    } * kernels;
    KernelEstimates *estimates = hmget(kernels, kernel);
    if (estimates) return estimates;
    estimates = xcalloc(1, sizeof *estimates);
    estimates->kernel = spool_text(kernel->name);
    hmput(kernels, kernel, estimates);
    return estimates;
}

static void put_estimate(uint32_t sample, const char *name, double value) {
    spool_put(&(Counter){
        .value = value, .sample = sample, .name = spool_text(name), .source = SOURCE_ESTIMATED});
}

// A counter that is written again replaces the earlier value.
static void write_changes(LaunchPool *pool) {
    for (Estimate estimate = 0; estimate < ESTIMATE_KINDS; estimate++)
        if (pool->mean.of[estimate] != pool->written.of[estimate])
            put_estimate(pool->sample, estimate_name(estimate), pool->mean.of[estimate]);
    pool->written = pool->mean;
    pool->changed = false;
}

static void start_pool(LaunchPool *pool, uint32_t sample, const EstimateCounters *counters) {
    *pool = (LaunchPool){.sample = sample, .launches = 1, .mean = *counters};
    write_changes(pool);
    put_estimate(sample, COUNTER_KINDS_ESTIMATED, ESTIMATE_KINDS);
}

static void join_pool(LaunchPool *pool, uint32_t sample, const EstimateCounters *counters) {
    pool->launches++;
    for (Estimate estimate = 0; estimate < ESTIMATE_KINDS; estimate++)
        pool->mean.of[estimate] +=
            (counters->of[estimate] - pool->mean.of[estimate]) / pool->launches;
    if (!pool->changed) arrput(changed_pools, pool);
    pool->changed = true;
    put_estimate(sample, COUNTER_ESTIMATES_OF, pool->sample);
}

static int32_t size_class(double size) { return (int32_t)(log1p(size) / log(ALIKE)); }

static LaunchPool *pool_for(KernelEstimates *kernel, const uint64_t *counts,
                            EstimateCounters *counters) {
    LaunchClass key = {
        size_class(counters->of[ESTIMATE_TIME]), size_class((double)counts[COUNT_BLOCKS]),
        size_class((double)counts[COUNT_WARPS]), size_class((double)counts[COUNT_INSTRUCTIONS]), 0};
    if (platform.estimates_each_launch)
        key.variant = stbds_hash_bytes(counters, sizeof *counters, 0) % VARIANTS;
    LaunchPool *pool = hmget(kernel->pools, key);
    if (pool) return pool;
    pool = xcalloc(1, sizeof *pool);
    hmput(kernel->pools, key, pool);
    return pool;
}

static bool are_same_counters(const EstimateCounters *a, const EstimateCounters *b) {
    for (Estimate estimate = 0; estimate < ESTIMATE_KINDS; estimate++)
        if (a->of[estimate] != b->of[estimate]) return false;
    return true;
}

static void record_launch(KernelEstimates *kernel, uint32_t sample, const uint64_t *counts,
                          const LaunchEstimate *estimate) {
    EstimateCounters counters = estimate_counters(estimate, counts);
    if (kernel->launches++ < LAUNCHES_APART) return start_pool(&(LaunchPool){0}, sample, &counters);
    LaunchPool *pool = pool_for(kernel, counts, &counters);
    if (pool->launches &&
        (!platform.estimates_each_launch || are_same_counters(&pool->mean, &counters)))
        join_pool(pool, sample, &counters);
    else
        start_pool(pool, sample, &counters);
}

// Sums of such numbers are exact, so they do not depend on when the flushes came.
static double in_binary_steps(double value) { return round(value * 256) / 256; }

static void add_lines(KernelEstimates *kernel, const LineEstimate *lines) {
    if (!kernel->unwritten++) arrput(unwritten_kernels, kernel);
    const char *file = NULL;
    struct EstimatedPlace key = {0};
    arreach(line, lines) {
        if (line->place.file != file) key.file = spool_text(file = line->place.file);
        key.line = line->place.line;
        if (hmgeti(kernel->lines, key) < 0) hmputs(kernel->lines, (EstimatedLine){.key = key});
        double *sums = hmgetp(kernel->lines, key)->sums;
        sums[LINE_TIME] += in_binary_steps(line->ns);
        sums[LINE_L2_SECTORS] += in_binary_steps(line->l2_sectors);
        sums[LINE_HOST_SECTORS] += in_binary_steps(line->host_sectors);
    }
}

void estimate_record(const LibraryKernel *kernel, uint32_t sample,
                     const uint64_t counts[COUNT_KINDS], const LaunchEstimate *estimate) {
    KernelEstimates *estimates = estimates_of_kernel(kernel);
    record_launch(estimates, sample, counts, estimate);
    add_lines(estimates, estimate->lines);
}

static void write_line_sums(KernelEstimates *kernel) {
    for (EstimatedLine *line = kernel->lines; line < kernel->lines + hmlen(kernel->lines); line++) {
        for (LineSum sum = 0; sum < LINE_SUM_KINDS; sum++)
            if (line->sums[sum] > 0)
                spool_put(&(LineCount){.value = line->sums[sum],
                                       .kernel = kernel->kernel,
                                       .file = line->key.file,
                                       .line = line->key.line,
                                       .name = spool_text(line_sum_name(sum)),
                                       .launches = kernel->unwritten,
                                       .source = SOURCE_ESTIMATED});
        memset(line->sums, 0, sizeof line->sums);
    }
    kernel->unwritten = 0;
}

void estimate_flush(void) {
    while (arrlen(changed_pools)) write_changes(arrpop(changed_pools));
    while (arrlen(unwritten_kernels)) write_line_sums(arrpop(unwritten_kernels));
}
