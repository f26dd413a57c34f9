// A launch from start to end: what its workers share, and how many of them there are.
#include <string.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "soft/run/block_sample.h"
#include "soft/run/pool.h"
#include "soft/timing.h"
#include "soft/timing/sampling.h"

static void help_with_grid(void *grid) { worker_run(grid); }

// Blocks that race for a flag or a counter do different work on different schedules. One core has
// one schedule, so that is what a counted or observed launch of such a kernel gets.
static unsigned cores_for(const Grid *grid) {
    const SoftLaunch *launch = grid->launch;
    if (launch->schedule || launch->kernel->calls_runtime) return 1;
    if (((launch->observer || launch->counting) && grid->code->races) || grid->block_count == 1)
        return 1;
    unsigned cores = pool_cores();
    return grid->block_count < cores ? (unsigned)grid->block_count : cores;
}

static void number_threads(Grid *grid) {
    SoftDim size = grid->launch->block, at = {0};
    for (uint32_t thread = 0; thread < grid->thread_count; thread++) {
        uint32_t(*indexes)[WARP_LANES] = grid->thread_indexes[thread / WARP_LANES];
        indexes[0][thread % WARP_LANES] = at.x;
        indexes[1][thread % WARP_LANES] = at.y;
        indexes[2][thread % WARP_LANES] = at.z;
        if (++at.x < size.x) continue;
        at.x = 0;
        if (++at.y == size.y) at.y = 0, at.z++;
    }
}

static void fill_constants(Grid *grid, uint64_t workspace) {
    static _Atomic uint64_t launches;
    const SoftLaunch *launch = grid->launch;
    LaunchFacts facts = {.block = launch->block,
                         .grid = launch->grid,
                         .sm_count = launch->sm_count,
                         .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                         .total_shared_bytes = grid->shared_bytes,
                         .workspace_high = (uint32_t)(workspace >> 32),
                         .workspace_low = (uint32_t)workspace,
                         .number = ++launches};
    if (grid->code->constants)
        memcpy(grid->constants, grid->code->constants, arrlenu(grid->code->constants));
    arreach(constant, grid->code->launch_constants) {
        const uint8_t *from = constant->is_parameter ? launch->parameters : (const void *)&facts;
        uint64_t bits = 0,
                 sign = constant->is_signed ? UINT64_C(1) << (8 * constant->bytes - 1) : 0;
        memcpy(&bits, from + constant->offset, constant->bytes);
        constant_fill(grid->constants, constant->operand, (bits ^ sign) - sign, constant->wide);
    }
}

static void run_grid(Grid *grid) {
    enum { WORKSPACE_BYTES = 64 }; // where cooperative groups keep the grid's barrier
    const SoftLaunch *launch = grid->launch;
    SoftAllocation *workspace =
        launch->cooperative ? soft_allocate(MEMORY_DEVICE_STATIC, launch->device, WORKSPACE_BYTES)
                            : NULL;
    size_t constant_bytes = arrlenu(grid->code->constants);
    size_t warps = (grid->thread_count + WARP_LANES - 1) / WARP_LANES;
    uint8_t *storage =
        xcalloc(1, 1 + CACHE_LINE + constant_bytes + warps * sizeof *grid->thread_indexes);
    grid->constants = line_aligned(storage + 1);
    grid->thread_indexes = (void *)(grid->constants + constant_bytes);
    fill_constants(grid, workspace ? workspace->address : 0);
    number_threads(grid);
    counts_begin(grid);
    sampling_begin(grid);
    if (debug_on(DEBUG_OPS)) listing_begin(grid);
    reach_begin();
    worker_run(grid);
    if (grid->recruited) pool_withdraw();
    compact_footprints(&grid->footprints);
    sampling_end(grid);
    reach_end();
    counts_end(grid);
    footprints_end(grid);
    if (grid->op_counts) listing_end(grid);
    free(storage);
    if (workspace) soft_free(workspace);
}

bool soft_launch(const SoftLaunch *launch, SoftResult *result) {
    const Code *code = launch->kernel->code;
    *result = (SoftResult){0};
    Grid grid = {.launch = launch,
                 .code = code,
                 .observer = launch->observer,
                 .whole_count = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z,
                 .thread_count = launch->block.x * launch->block.y * launch->block.z,
                 .shared_bytes = launch->dynamic_shared_bytes
                                     ? code->dynamic_shared_offset + launch->dynamic_shared_bytes
                                     : launch->kernel->static_shared_bytes,
                 .started_ns = units_now_ns(),
                 .help = help_with_grid,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .result = result};
    block_sample_choose(&grid);
    grid.cores = cores_for(&grid);
    count_running_launches(1);
    run_grid(&grid);
    count_running_launches(-1);
    return result->fault.status == SOFT_OK;
}

void soft_result_free(SoftResult *result) {
    free(result->lines);
    result->lines = NULL;
    result->line_count = 0;
    soft_demand_release(result->demand);
    result->demand = NULL;
    arrfree(result->read);
    arrfree(result->written);
}
