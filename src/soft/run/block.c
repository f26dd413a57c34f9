// A block: its storage, and its warps taking turns.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/gang/gang.h"
#include "soft/memory/garbage.h"
#include "soft/run/block_sample.h"
#include "soft/run/cluster.h"
#include "soft/timing/sampling.h"

// A block whose warps have yielded in this many rounds gives other blocks a turn.
enum { ROUNDS_BEFORE_STALL = 4 };

static size_t whole_lines(size_t bytes) {
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

// One allocation: the block, its state and warps, their registers, and its shared memory.
static Block *block_new(Worker *worker) {
    const Grid *grid = worker->grid;
    size_t warp_count = (grid->thread_count + WARP_LANES - 1) / WARP_LANES;
    size_t register_bytes = grid->code->functions->register_bytes;
    size_t header =
        sizeof(Block) + sizeof(BlockState) + warp_count * (sizeof(Warp) + sizeof(WarpState));
    Block *block = xcalloc(1, header + CACHE_LINE + warp_count * register_bytes +
                                  whole_lines(grid->shared_bytes) + 2 * SHARED_MARGIN);
    BlockState *state = (BlockState *)(block + 1);
    Warp *warps = (Warp *)(state + 1);
    WarpState *warp_states = (WarpState *)(warps + warp_count);
    uint8_t *registers = line_aligned(warp_states + warp_count);
    *block = (Block){.launch = grid->launch,
                     .shared = registers + warp_count * register_bytes + SHARED_MARGIN,
                     .shared_bytes = grid->shared_bytes,
                     .thread_count = grid->thread_count,
                     .warp_count = (uint32_t)warp_count,
                     .warps = warps,
                     .state = state};
    for (uint32_t i = 0; i < warp_count; i++) {
        // Constants have odd offsets.
        warps[i] = (Warp){.banks[1] = grid->constants - 1,
                          .sites = worker->sites,
                          .block = block,
                          .number = i,
                          .state = &warp_states[i]};
        warp_states[i].worker = worker;
        warp_states[i].kernel_frame =
            (Frame){.registers = registers + i * register_bytes, .function = grid->code->functions};
    }
    return block;
}

static void warp_begin(Warp *warp, const DeviceFunction *kernel) {
    WarpState *state = warp->state;
    warp->live = warp_threads(warp);
    state->frame = &state->kernel_frame;
    state->kernel_frame.local_top = kernel->local_bytes;
    state->patience = PATIENCE;
    state->fewest_lanes = WARP_LANES;
    state->due = warp->live;
    state->cluster_arrivals = 0;
    state->instructions = 0;
    state->clock = (WarpClock){0};
    state->path_count = 1;
    state->paths[0] = (Path){kernel->entry, state->frame, warp->live, PATH_READY};
    if (kernel->local_bytes)
        frame_reserve_local(warp, kernel->entry->last, warp->live, kernel->local_bytes);
}

// A bit for each.
static uint32_t warps_in_no_gang(const Block *block) {
    return ALL_LANES >> (WARP_LANES - block->warp_count) & ~block->state->ganged;
}

static void begin_gangs(Worker *worker, Block *block) {
    BlockState *state = block->state;
    for (uint32_t i = 0; i * GANG_WARPS < block->warp_count; i++) {
        if (i == state->gang_count)
            state->gangs[state->gang_count++] = gang_new(worker, block, i * GANG_WARPS);
        if (!state->gangs[i]->entry->gang.in_turn) gang_begin(state->gangs[i]);
    }
}

// A block that has ended has no warp that lags or is preempted.
static void begin_seeded_block(Worker *worker, Block *block) {
    garbage_fill(block->shared, block->shared_bytes, chance_next(&worker->chance));
    for (uint32_t i = 0; i < block->warp_count; i++) {
        WarpState *state = block->warps[i].state;
        state->preemption.stores_met = state->preemption.last_chosen = 0;
        if (state->local)
            garbage_fill(state->local, (size_t)state->kernel_frame.local_top * WARP_LANES,
                         chance_next(&worker->chance));
    }
}

Block *block_begin(Worker *worker, uint64_t number) {
    const Grid *grid = worker->grid;
    Block *block = arrlen(worker->spare_blocks) ? arrpop(worker->spare_blocks) : block_new(worker);
    // It mostly follows, in one row, the block that had this storage before.
    bool follows = number == block->number + 1 && block->index.x + 1 < grid->launch->grid.x &&
                   !grid->launch->cluster.x;
    if (grid->block_count < grid->whole_count)
        block->index = cluster_block_index(grid->launch, block_sample_place(grid, number));
    else if (follows)
        block->index.x++;
    else
        block->index = cluster_block_index(grid->launch, number);
    block->number = number;
    BlockState *state = block->state;
    EACH_LANE(barrier, state->barriers_used) state->barriers[barrier] = (BlockBarrier){0};
    state->barriers_used = state->cluster_passes = 0;
    state->live_warps = block->warp_count;
    state->runnable = ALL_LANES >> (WARP_LANES - block->warp_count);
    state->waited = 0;
    sampling_begin_block(worker, block);
    // What a careless kernel reads must not depend on which block the core ran before.
    if (block->shared_bytes) memset(block->shared, 0, block->shared_bytes);
    bool starts_in_turn = grid->code->functions->entry->gang.in_turn;
    for (uint32_t i = 0; starts_in_turn && i < state->gang_count; i++)
        if (state->gangs[i]->formed) gang_disband(state->gangs[i]);
    EACH_LANE(i, warps_in_no_gang(block))
    warp_begin(&block->warps[i], grid->code->functions);
    if (grid->launch->schedule) begin_seeded_block(worker, block);
    if (grid->lockstep) begin_gangs(worker, block);
    if (grid->observer && grid->observer->block_begin)
        grid->observer->block_begin(grid->observer->context, block);
    return block;
}

// A warp that is live and in no gang, with its first path in use, or NULL.
static Warp *any_live_warp(Block *block) {
    EACH_LANE(number, warps_in_no_gang(block)) {
        Warp *warp = &block->warps[number];
        if (!warp->live) continue;
        warp_use_frame(warp, warp->state->paths->frame);
        return warp;
    }
    return NULL;
}

// Gives each runnable warp of the block a turn, in order. Returns whether any yielded.
static bool run_round(Block *block) {
    BlockState *state = block->state;
    bool yielded = false;
    uint32_t warps = state->runnable;
    EACH_LANE(number, state->gang_count ? 0 : warps) yielded |= warp_run(&block->warps[number]);
    for (uint32_t i = 0; i < state->gang_count; i++) {
        Gang *gang = state->gangs[i];
        uint32_t own = warps & ((1U << GANG_WARPS) - 1) << i * GANG_WARPS;
        if (own && (gang->formed || gang_form_again(gang)))
            yielded |= gang->worker->grid->code->isa->gang_run(gang);
        EACH_LANE(number, own & ~state->ganged) yielded |= warp_run(&block->warps[number]);
    }
    return yielded;
}

bool block_run(Block *block) {
    BlockState *state = block->state;
    Warp *first = any_live_warp(block);
    if (first) warp_check_stop(first, first->state->paths->run->first, first->state->paths->mask);
    for (unsigned stalls = 0; state->runnable;) {
        bool yielded = run_round(block);
        if (yielded && ++stalls == ROUNDS_BEFORE_STALL) return false;
    }
    if (!state->live_warps) return true;
    if (cluster_wait(block)) return false;
    Warp *stuck = any_live_warp(block); // gangs alone cannot be stuck: they wait at one barrier
    warp_fault(stuck, stuck->state->paths->run->last, first_lane(stuck->state->paths->mask),
               SOFT_DEADLOCK,
               "the block's threads wait at different barriers, so that none can open");
}

void block_end(Worker *worker, Block *block) {
    const Observer *observer = worker->grid->observer;
    if (block->launch->cluster.x) cluster_leave(block);
    uint64_t all = 0, longest = 0;
    const BlockState *state = block->state;
    EACH_LANE(i, warps_in_no_gang(block)) {
        uint64_t own = block->warps[i].state->instructions;
        all += own;
        if (own > longest) longest = own;
    }
    for (uint32_t i = 0; i < state->gang_count; i++) {
        const Gang *gang = state->gangs[i];
        if (!gang->formed) continue;
        all += gang->all_instructions;
        if (gang->most_instructions > longest) longest = gang->most_instructions;
    }
    worker->instructions += all;
    sampling_end_block(worker, block, all, longest);
    if (observer && observer->block_end) observer->block_end(observer->context, block);
    arrput(worker->spare_blocks, block);
}

void block_free(Block *block) {
    for (uint32_t i = 0; i < block->warp_count; i++) {
        free(block->warps[i].state->local);
        arrfree(block->warps[i].state->preemption.leaders);
    }
    for (uint32_t i = 0; i < block->state->gang_count; i++) gang_free(block->state->gangs[i]);
    arrfree(block->state->bulk.tile);
    arrfree(block->state->bulk.rows);
    arrfree(block->state->bulk.places);
    free(block);
}
