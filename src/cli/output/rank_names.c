// Keeps the ranks of a job from writing one file.
#include "cli/output/rank_names.h"

#include <string.h>

#include "base/memory.h"
#include "cli/output/guard.h"
#include "cli/output/pattern.h"
#include "record/record.h"
#include "record/settings.h"

// The variables of each launcher, the innermost first: the process's rank, the job's size, and how
// many of its ranks are on this host.
static const struct {
    const char *rank, *size, *local_size;
} launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMIX_RANK", "", ""},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""},
};

// This process's rank under the innermost launcher that has started others beside it, or unknown.
static int64_t rank_among_several(void) {
    // RANK is a common word; torchrun sets WORLD_SIZE beside it.
    for (size_t i = !setting_on("WORLD_SIZE"); i < COUNT_OF(launchers); i++) {
        int64_t rank = setting_number(launchers[i].rank, UNKNOWN(int64_t));
        if (rank > 0 || (rank == 0 && setting_number(launchers[i].size, 0) > 1)) return rank;
    }
    return UNKNOWN(int64_t);
}

static bool job_spans_hosts(void) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (setting_number(launchers[i].local_size, INT64_MAX) <
            setting_number(launchers[i].size, 0))
            return true;
    return setting_number("SLURM_STEP_NUM_NODES", 0) > 1 ||
           setting_number("GROUP_WORLD_SIZE", 0) > 1;
}

// Two hosts may share a pid.
static bool tells_ranks_apart(const char *pattern, int64_t rank) {
    return (pattern_has(pattern, 'p') && (pattern_has(pattern, 'h') || !job_spans_hosts())) ||
           pattern_has_number(pattern, rank);
}

char *rank_path(const char *path) {
    int64_t rank = rank_among_several();
    if (rank < 0 || guard_standard_stream(path) || file_is_special(path) ||
        file_is_descriptor(path))
        return xstrdup(path);
    const char *name = basename(path), *dot = strrchr(name, '.');
    if (!dot || dot == name) dot = strchr(name, '\0');
    return xasprintf("%.*s.%lld%s", (int)(dot - path), path, (long long)rank, dot);
}

char *rank_path_of_pattern(const char *pattern, uint32_t pid) {
    char *path = pattern_expand(pattern, pid, 0);
    if (tells_ranks_apart(pattern, rank_among_several())) return path;
    char *ranked = rank_path(path);
    free(path);
    return ranked;
}
