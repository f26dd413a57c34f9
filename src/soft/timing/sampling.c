// Chooses a launch's samples, and gathers them from its blocks and workers.
#include "soft/timing/sampling.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/timing/demand.h"

enum { MOST_BINS = 256 };
// Logging a request takes several times as long as running it, so an SM's log may grow with the
// number of SMs that share the work. It ends with the wave that fills it.
enum { TOUCHES_FOR_EACH_SM = 1 << 10, FEWEST_TOUCHES = 1 << 14, MOST_TOUCHES = 1 << 17 };

static uint64_t clamped(uint64_t value, uint64_t least, uint64_t most) {
    return value < least ? least : value > most ? most : value;
}

static uint64_t blocks_held_by_sm(const Grid *grid) {
    const SoftLaunch *launch = grid->launch;
    return clamped((grid->whole_count - 1) / launch->sm_count + 1, 1, launch->blocks_per_sm);
}

// A sample of the blocks fills a few SMs as the whole grid would.
static uint32_t busy_sms_of(const Grid *grid) {
    uint64_t each = grid->block_count < grid->whole_count ? blocks_held_by_sm(grid) : 1;
    return (uint32_t)clamped(grid->block_count / each, 1, grid->launch->sm_count);
}

static void size_the_samples(LaunchSamples *samples, const Grid *grid) {
    uint32_t busy = samples->busy_sms;
    uint64_t held = blocks_held_by_sm(grid);
    samples->sm_count = busy > 1 ? SAMPLED_SMS : 1;
    samples->touches_per_sm =
        (uint32_t)clamped((uint64_t)busy * TOUCHES_FOR_EACH_SM, FEWEST_TOUCHES, MOST_TOUCHES);
    samples->touches_per_warp =
        samples->touches_per_sm / (uint32_t)(held * ((grid->thread_count - 1) / WARP_LANES + 1));
    samples->waves_wanted = UINT32_MAX;
}

void sampling_begin(Grid *grid) {
    const Code *code = grid->code;
    if (!grid->launch->counting || !code->machine) return;
    unsigned shift = 0;
    while ((grid->block_count - 1) >> shift >= MOST_BINS) shift++;
    size_t bin_count = ((grid->block_count - 1) >> shift) + 1;
    uint32_t busy_sms = busy_sms_of(grid);
    LaunchSamples *samples = grid->samples = xcalloc(
        1, sizeof *samples + bin_count * sizeof *samples->bins +
               busy_sms * sizeof *samples->first_wave +
               code->tally_count * sizeof *samples->tallies +
               arrlenu(code->sites) * (sizeof *samples->sites + sizeof *samples->neighbours));
    samples->bin_shift = shift;
    samples->bin_count = (uint32_t)bin_count;
    samples->bins = (void *)(samples + 1);
    samples->busy_sms = busy_sms;
    samples->first_wave = (void *)(samples->bins + bin_count);
    samples->tallies = (void *)(samples->first_wave + busy_sms);
    samples->sites = (void *)(samples->tallies + code->tally_count);
    samples->neighbours = (void *)(samples->sites + arrlen(code->sites));
    size_the_samples(samples, grid);
}

void sampling_begin_worker(Worker *worker) {
    const Grid *grid = worker->grid;
    if (!grid->samples) return;
    Sampler *sampler = worker->sampler =
        xcalloc(1, sizeof *sampler + grid->samples->bin_count * sizeof *sampler->bins +
                       grid->samples->busy_sms * sizeof *sampler->first_wave +
                       arrlenu(grid->code->sites) * sizeof *sampler->targets);
    sampler->launch = grid->samples;
    sampler->turn_start = UINT64_MAX / 2; // of no block
    sampler->bins = (void *)(sampler + 1);
    sampler->first_wave = (void *)(sampler->bins + grid->samples->bin_count);
    sampler->targets = (void *)(sampler->first_wave + grid->samples->busy_sms);
    arrput(worker->watchers, ((AccessWatcher){sampler, grid->code->isa->sampler_hear}));
}

// Each SM gets one block of each turn. Which one has no pattern on a card, and none here: a grid's
// rows would otherwise put alike blocks together. The first is from the middle, not from an edge.
static uint32_t sampled_place(const LaunchSamples *samples, uint64_t turn, uint32_t sm) {
    uint32_t fraction = (uint32_t)(turn * turn + 1) * 0x9e3779b9U; // the golden ratio's
    return (uint32_t)(((uint64_t)fraction * samples->busy_sms >> 32) +
                      sm * (samples->busy_sms / 2 | 1)) %
           samples->busy_sms;
}

static void enter_turn_of(Sampler *sampler, const Block *block) {
    const LaunchSamples *samples = sampler->launch;
    sampler->turn = block->number / samples->busy_sms;
    sampler->turn_start = sampler->turn * samples->busy_sms;
    sampler->wave = (uint32_t)(sampler->turn / block->launch->blocks_per_sm);
    for (uint32_t i = 0; i < SAMPLED_SMS; i++)
        sampler->sampled_blocks[i] =
            i < samples->sm_count ? sampler->turn_start + sampled_place(samples, sampler->turn, i)
                                  : UINT64_MAX;
}

void sampling_begin_block(Worker *worker, Block *block) {
    Sampler *sampler = worker->sampler;
    if (!sampler) return;
    if (block->number - sampler->turn_start >= sampler->launch->busy_sms)
        enter_turn_of(sampler, block);
    BlockSampling *sampling = &block->state->sampling;
    memset(sampling->ticks, 0, block->warp_count * sizeof *sampling->ticks);
    sampling->wave = sampler->wave;
    sampling->sm = (uint32_t)(block->number - sampler->turn_start);
    sampling->first_barrier = block->state->barriers_opened;
    sampling->sampled = NULL;
    sampling->logged = sampling->buffer_count = sampling->laps = 0;
    for (uint32_t i = 0; i < SAMPLED_SMS; i++) {
        if (block->number != sampler->sampled_blocks[i] ||
            sampler->wave >= sampler->launch->waves_wanted)
            continue;
        sampling->sampled =
            xcalloc(1, sizeof(SampledBlock) + block->warp_count * sizeof(LineTouch *));
        *sampling->sampled = (SampledBlock){i, (uint32_t)sampler->turn, block->warp_count};
        sampling->logged = UINT32_MAX;
    }
}

static void free_sampled_block(SampledBlock *block) {
    for (uint32_t i = 0; i < block->warp_count; i++) arrfree(block->touches[i]);
    free(block);
}

// A wave's log only grows, so the waves that are wanted in the end do not depend on the order.
static void keep_sampled_block(LaunchSamples *samples, SampledBlock *block,
                               uint32_t blocks_per_sm) {
    enum { WARP_OVERHEAD = 4 }; // in touches
    uint32_t wave = block->turn / blocks_per_sm;
    while (arrlenu(samples->wave_touches) <= wave) arrput(samples->wave_touches, 0);
    for (uint32_t i = 0; i < block->warp_count; i++)
        samples->wave_touches[wave] += arrlenu(block->touches[i]) + WARP_OVERHEAD;
    arrput(samples->blocks, block);
    uint32_t wanted = 0;
    uint64_t room = samples->touches_per_sm, used = 0;
    while (used < room && wanted < arrlenu(samples->wave_touches))
        used += samples->wave_touches[wanted++];
    if (used < room) return;
    samples->waves_wanted = wanted;
    for (ptrdiff_t i = arrlen(samples->blocks); i-- > 0;) {
        if (samples->blocks[i]->turn / blocks_per_sm < wanted) continue;
        free_sampled_block(samples->blocks[i]);
        arrdelswap(samples->blocks, i);
    }
}

static void add_to_bin(BlockBin *bin, BlockBin more) {
    bin->instructions += more.instructions;
    bin->longest += more.longest;
    if (more.most_instructions > bin->most_instructions)
        bin->most_instructions = more.most_instructions;
    if (more.most_longest > bin->most_longest) bin->most_longest = more.most_longest;
}

void sampling_end_block(Worker *worker, Block *block, uint64_t instructions, uint64_t longest) {
    Sampler *sampler = worker->sampler;
    if (!sampler) return;
    add_to_bin(&sampler->bins[block->number >> sampler->launch->bin_shift],
               (BlockBin){instructions, longest, instructions, longest});
    if (!block->state->sampling.wave)
        sampler->first_wave[block->state->sampling.sm] += instructions;
    sampler->waited += block->state->waited;
    sampler->laps += block->state->sampling.laps;
    if (!block->state->sampling.sampled) return;
    pthread_mutex_lock(&worker->grid->lock);
    keep_sampled_block(sampler->launch, block->state->sampling.sampled,
                       block->launch->blocks_per_sm);
    pthread_mutex_unlock(&worker->grid->lock);
}

void sampling_end_worker(Worker *worker) {
    Sampler *sampler = worker->sampler;
    if (!sampler) return;
    LaunchSamples *samples = sampler->launch;
    for (uint32_t i = 0; i < worker->grid->code->tally_count; i++) {
        samples->tallies[i][TALLY_WARPS] += worker->tallies[i][TALLY_WARPS];
        samples->tallies[i][TALLY_LANES] += worker->tallies[i][TALLY_LANES];
    }
    for (uint32_t i = 0; i < samples->bin_count; i++)
        add_to_bin(&samples->bins[i], sampler->bins[i]);
    for (uint32_t i = 0; i < samples->busy_sms; i++)
        samples->first_wave[i] += sampler->first_wave[i];
    arreach(use, sampler->bulk) bulk_use_add(&samples->bulk, use);
    samples->laps += sampler->laps;
    samples->waited += sampler->waited;
    visit_log_merge(&samples->log, &sampler->log);
    arrfree(sampler->bulk);
    free(sampler);
}

void sampling_end(Grid *grid) {
    LaunchSamples *samples = grid->samples;
    if (!samples) return;
    grid->result->demand = demand_new(grid);
    arreach(block, samples->blocks) free_sampled_block(*block);
    arrfree(samples->blocks);
    arrfree(samples->bulk);
    arrfree(samples->wave_touches);
    arrfree(samples->log.visits);
    free(samples);
}
