// Ranks nvprof's stall reasons for a kernel.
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

StallShare *stalls_of_kernel(const Metrics *metrics, Text kernel) {
    StallShare *shares = NULL;
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        StallShare share = {.metric = REASONS[i].metric, .cause = REASONS[i].cause};
        if (!metrics_over_time(metrics, kernel, share.metric, &share.percent, &share.source) ||
            !(share.percent > 0))
            continue;
        size_t place = arrlenu(shares);
        arrput(shares, share);
        for (; place && shares[place - 1].percent < share.percent; place--)
            shares[place] = shares[place - 1];
        shares[place] = share;
    }
    return shares;
}
