// Spreads runs of neighbouring blocks over a grid: the spread meets all kinds of block, and the
// runs share data in the caches as neighbours do.
#include "soft/run/block_sample.h"

#include <sys/param.h>

#include "soft/run/cluster.h"

enum { MOST_RUNS = 16 };

void block_sample_choose(Grid *grid) {
    const SoftLaunch *launch = grid->launch;
    uint64_t clusters = MAX(launch->most_blocks / cluster_size(launch), 1);
    if (clusters > MOST_RUNS) clusters -= clusters % MOST_RUNS;
    // Blocks that are all on the card at once may wait for each other, or share out one queue.
    bool needs_all =
        launch->cooperative || (grid->code->polls && grid->whole_count <= launch->resident_blocks);
    grid->block_count =
        !launch->most_blocks || launch->most_blocks >= grid->whole_count || needs_all
            ? grid->whole_count
            : clusters * cluster_size(launch);
}

// In a larger grid, a block can wait only for earlier ones.
uint64_t block_sample_runs(const Grid *grid) {
    return grid->code->polls ? 0 : MIN(grid->block_count / cluster_size(grid->launch), MOST_RUNS);
}

uint64_t block_sample_place(const Grid *grid, uint64_t number) {
    uint64_t runs = block_sample_runs(grid), size = cluster_size(grid->launch);
    if (!runs) return number;
    uint64_t length = grid->block_count / runs, run = number / length;
    double part = (double)(grid->whole_count / size) / (double)runs; // NOLINT: whole clusters
    // By the golden ratio, so that no row's length puts all runs at an edge.
    double fraction = (uint32_t)((run + 1) * 0x9e3779b9U) / 0x1p32;
    double start = (double)run * part + fraction * (part - (double)length / (double)size);
    return (uint64_t)start * size + number % length;
}
