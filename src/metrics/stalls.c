// Ranks the reasons for stalls, from samples or from nvprof's metrics.
#include "metrics/stalls.h"

#include "base/memory.h"

static const struct {
    const char *metric, *cause;
} REASONS[] = {
    {"stall_memory_dependency", "loads from memory"},
    {"stall_memory_throttle", "room in the memory queues"},
    {"stall_exec_dependency", "results of arithmetic or shared memory"},
    {"stall_pipe_busy", "busy arithmetic or shared-memory units"},
    {"stall_sync", "barriers"},
    {"stall_not_selected", "their turn to issue"},
    {"stall_inst_fetch", "the next instruction"},
    {"stall_texture", "the texture unit"},
    {"stall_constant_memory_dependency", "constants"},
    {"stall_sleeping", "the end of a sleep"},
    {"stall_other", "other things"},
};

static void rank_stall(StallShare **shares, StallShare share) {
    if (!(share.percent > 0)) return;
    size_t place = 0;
    while (place < arrlenu(*shares) && (*shares)[place].percent >= share.percent) place++;
    arrins(*shares, place, share);
}

static StallShare *stalls_of_samples(const double samples[STALL_REASONS]) {
    StallShare *shares = NULL;
    double stalled = 0;
    for (size_t i = 0; i < STALL_REASONS; i++) stalled += stall_reasons[i].cause ? samples[i] : 0;
    for (size_t i = 0; i < STALL_REASONS; i++) {
        const StallReason *reason = &stall_reasons[i];
        if (reason->cause)
            rank_stall(&shares, (StallShare){reason->counter, reason->cause, reason->advice,
                                             100 * samples[i] / stalled, SOURCE_MEASURED});
    }
    return shares;
}

StallShare *stalls_of_line(const SourceLine *line) { return stalls_of_samples(line->samples); }

StallShare *stalls_of_kernel(const Metrics *metrics, const SourceLine *lines, Text kernel) {
    double samples[STALL_REASONS] = {0};
    arreach(line, lines) {
        for (size_t i = 0; line->kernel == kernel && i < STALL_REASONS; i++)
            samples[i] += line->samples[i];
    }
    StallShare *shares = stalls_of_samples(samples);
    if (shares) return shares;
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        StallShare share = {.metric = REASONS[i].metric, .cause = REASONS[i].cause};
        if (metrics_over_time(metrics, kernel, share.metric, &share.percent, &share.source))
            rank_stall(&shares, share);
    }
    return shares;
}
