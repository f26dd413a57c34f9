// A launch that runs only some of its blocks (SoftLaunch.most_blocks). They are numbered from 0, as
// if they were the whole grid, but for their indexes.
#pragma once

#include "soft/run/state.h"

// Sets the grid's `block_count`, from its `whole_count`.
void block_sample_choose(Grid *grid);
// Where a block lies in the whole grid.
uint64_t block_sample_place(const Grid *grid, uint64_t number);
// The runs of neighbouring blocks that are spread over the grid; 0 if they are just its first.
uint64_t block_sample_runs(const Grid *grid);

// The blocks that each one stands for.
static inline double block_sample_weight(const Grid *grid) {
    return (double)grid->whole_count / (double)grid->block_count;
}
