// From the work on each part and a block's latency to a launch's time.
//
// The card holds a wave of blocks at a time. A wave takes at least the latency of a block, and at
// least the work that its blocks put on any one part. Where several of those are near each other,
// it takes longer than each, since the parts sometimes wait for one another.
#include <math.h>

#include "base/vec.h"
#include "soft/timing/evaluation.h"

// A streaming read's time against its loads in flight follows this norm of latency and bandwidth.
#define OVERLAP_NORM 2.5

static double to_norm_power(double cycles) { return cycles * cycles * sqrt(cycles); }

static double overlapped(const Bounds *bounds) {
    double sum = 0;
    for (Bound bound = 0; bound < BOUND_BY_QUEUED_WORK; bound++)
        sum += to_norm_power(bounds->by[bound]);
    return fmax(pow(sum, 1 / OVERLAP_NORM), bounds->by[BOUND_BY_QUEUED_WORK]);
}

static void raise_bound(Bounds *bounds, Bound bound, Resource resource, double cycles) {
    if (cycles <= bounds->by[bound]) return;
    bounds->by[bound] = cycles;
    bounds->busiest[bound] = resource;
}

// For `on_sm` mean blocks on the fullest SM, and `on_card` in all. Warps keep to their scheduler.
static Bounds bounds_of_blocks(const SoftDemand *demand, const Workload *work, double latency,
                               double on_sm, double on_card) {
    double warps = on_sm * demand->block_warps;
    double unevenness = ceil(warps / SCHEDULERS) * SCHEDULERS / warps;
    // TMA keeps L2 full, however its warps fare. Device memory's latency still grows with the load.
    bool by_tma = work->on[ON_TMA] > 0;
    Bounds bounds = {.by[BOUND_BY_LATENCY] = latency, .busiest[BOUND_BY_LATENCY] = ON_LATENCY};
    for (Resource resource = 0; resource < ON_LATENCY; resource++) {
        double each = work_on(work, resource) / demand->blocks;
        if (resource < ON_LSU)
            raise_bound(&bounds, BOUND_BY_SCHEDULERS, resource, each * on_sm * unevenness);
        else if (resource < ON_GROUP_PRODUCTS)
            raise_bound(&bounds, BOUND_BY_L1, resource, each * on_sm);
        else if (resource < ON_WAY_TO_L2)
            raise_bound(&bounds, BOUND_BY_QUEUED_WORK, resource, each * on_sm);
        else
            raise_bound(&bounds,
                        resource <= ON_L2 && by_tma ? BOUND_BY_QUEUED_WORK : BOUND_BY_MEMORY,
                        resource, each * (resource < ON_L2 ? on_sm : on_card));
    }
    return bounds;
}

static BlockBin sum_of_bins(const SoftDemand *demand) {
    BlockBin sum = {0};
    arreach(bin, demand->bins) {
        sum.instructions += bin->instructions;
        sum.longest += bin->longest;
    }
    return sum;
}

// The walk takes one warp of a block to go every way that any does. The longest warps that really
// ran correct that. With barriers, the longest may be a different one in each phase.
static double longest_warp_factor(const Evaluation *evaluation, BlockBin all) {
    const SoftDemand *demand = evaluation->demand;
    const MachineCode *machine = demand->code->machine;
    if (machine->tests_phases) return 1; // see roles.c; and the longest may only have polled
    double issued = 0, critical = 0;
    arreach(block, machine->blocks) {
        const BlockRuns *runs = &demand->runs[block - machine->blocks];
        issued += runs->runs * (block->end - block->first);
        critical += runs->critical * (block->end - block->first);
    }
    double factor =
        share_of(share_of((double)all.longest, (double)all.instructions) * issued, critical);
    return machine->has_barriers ? fmax(1, factor) : factor;
}

double delay_of_phase(const SoftDemand *demand, const Workload *phase, double factor) {
    return sqrt(phase->variance * factor * (phase->passes ?: demand->blocks));
}

// Work that a wave's blocks do at the same time. The loops that feed tensor cores or TMA are one
// stage, and all else is another: blocks that start together also reach their epilogues together.
typedef struct {
    Workload work;
    double latency; // of a mean block
} WaveStage;
enum { OTHER_STAGE, STEADY_STAGE, STAGES };

static void add_workload(Workload *sum, const Workload *more) {
    for (Resource resource = 0; resource < RESOURCE_KINDS; resource++)
        sum->on[resource] += more->on[resource];
}

// A block's phases cannot overlap each other. What that adds to its time alone on an SM counts as
// latency, since other blocks can fill it.
static WaveStage stage_of_blocks(const Evaluation *evaluation, double factor, bool steady) {
    const SoftDemand *demand = evaluation->demand;
    const MachineCode *machine = demand->code->machine;
    WaveStage stage = {0};
    if (!machine->steady_phases) stage.work = evaluation->total;
    double alone = 0;
    for (uint32_t i = 0; i < machine->phase_count; i++) {
        const Workload *phase = &evaluation->phases[i];
        if (machine->steady_phases && machine->steady_phases[i] != steady) continue;
        if (machine->steady_phases) add_workload(&stage.work, phase);
        double latency = (phase->on[ON_LATENCY] * factor + delay_of_phase(demand, phase, factor)) /
                         demand->blocks;
        stage.latency += latency;
        if (machine->phase_count == 1) return stage;
        Bounds bounds = bounds_of_blocks(demand, phase, latency, 1, 0);
        bounds.by[BOUND_BY_MEMORY] = bounds.by[BOUND_BY_QUEUED_WORK] = 0;
        alone += overlapped(&bounds);
    }
    Bounds whole = bounds_of_blocks(demand, &stage.work, 0, 1, 0);
    double rest = to_norm_power(alone) - to_norm_power(whole.by[BOUND_BY_SCHEDULERS]) -
                  to_norm_power(whole.by[BOUND_BY_L1]);
    stage.latency = fmax(stage.latency, pow(fmax(0, rest), 1 / OVERLAP_NORM));
    return stage;
}

// Of a block that has the card to itself, with `length` times the latency and `weight` times the
// work of the mean one.
static double time_alone(Bounds alone, double length, double weight) {
    for (Bound bound = 0; bound < BOUND_KINDS; bound++)
        alone.by[bound] *= bound == BOUND_BY_LATENCY ? length : weight;
    return overlapped(&alone);
}

// A block starts when all but a wave of those before it are done, and then takes its own time.
static double end_of_slowest_block(const SoftDemand *demand, const WaveStage *stages, BlockBin all,
                                   double cycles) {
    Bounds alone[STAGES] = {0};
    for (int i = 0; i < STAGES && stages[i].latency > 0; i++)
        alone[i] = bounds_of_blocks(demand, &stages[i].work, stages[i].latency, 1, 1);
    double size = demand->bin_blocks, latest = 0, done = 0;
    ptrdiff_t wave =
        (ptrdiff_t)ceil(demand->blocks_per_sm * demand->code->machine->model->sm_count / size);
    double mean_length = (double)all.longest / demand->blocks,
           mean_weight = (double)all.instructions / demand->blocks;
    for (ptrdiff_t i = 0; i < arrlen(demand->bins); i++) {
        if (i >= wave) done += (double)demand->bins[i - wave].instructions;
        double length = share_of((double)demand->bins[i].most_longest, mean_length);
        double weight = share_of((double)demand->bins[i].most_instructions, mean_weight);
        if (length > 1 || weight > 1)
            latest = fmax(latest, cycles * done / (double)all.instructions +
                                      time_alone(alone[OTHER_STAGE], length, weight) +
                                      time_alone(alone[STEADY_STAGE], length, weight));
    }
    return latest;
}

// An SM keeps the blocks that it gets in the first wave, however heavy.
static double end_of_fullest_sm(const Evaluation *evaluation, double latency, BlockBin all) {
    const SoftDemand *demand = evaluation->demand;
    double blocks =
        share_of(demand->fullest_sm_instructions * demand->blocks, (double)all.instructions);
    Bounds bounds = bounds_of_blocks(demand, &evaluation->total, latency, SCHEDULERS, 0);
    return time_alone(bounds, 1, blocks / SCHEDULERS);
}

// The card starts blocks at a limited rate, a little lower for large ones.
static double cycles_a_start(const Evaluation *evaluation) {
    const GpuCosts *costs = evaluation->costs;
    double largeness = (evaluation->demand->block_warps - 1) /
                       (ARCHITECTURE_THREADS_PER_BLOCK / (double)WARP_LANES - 1);
    return costs->clock_hz *
           ((1 - largeness) / costs->small_block_rate + largeness / costs->large_block_rate);
}

// Nothing overlaps the wait for the first loads. Later waves blend into each other, and each block
// of them waits for its place.
static void time_the_waves(const Evaluation *evaluation, const WaveStage *stage, bool is_first,
                           Waves *waves) {
    const SoftDemand *demand = evaluation->demand;
    double sms = demand->code->machine->model->sm_count, places = demand->blocks_per_sm * sms;
    double full = floor((demand->blocks - 1) / places), rest = demand->blocks - full * places;
    double lead = full || !is_first ? 0 : fmin(evaluation->lead, stage->latency);
    waves->latency = stage->latency;
    waves->bounds =
        bounds_of_blocks(demand, &stage->work, waves->latency - lead, ceil(rest / sms), rest);
    waves->last_residence = waves->cycles = lead + overlapped(&waves->bounds);
    waves->last_blocks = rest;
    waves->bounds.by[BOUND_BY_LATENCY] += lead;
    if (!full) return;
    double turnover = is_first ? evaluation->costs->block_turnover_latency : 0;
    waves->bounds = bounds_of_blocks(demand, &stage->work, waves->latency + turnover,
                                     demand->blocks_per_sm, places);
    double each = overlapped(&waves->bounds);
    waves->residence = each - turnover;
    waves->cycles = fmax(full * each + waves->cycles, demand->blocks / places * each);
}

static void add_steady_stage(const Evaluation *evaluation, WaveStage *stage, Waves *waves) {
    *stage = stage_of_blocks(evaluation, waves->longest_factor, true);
    Waves steady = {0};
    time_the_waves(evaluation, stage, false, &steady);
    waves->cycles += steady.cycles;
    waves->latency += steady.latency;
    waves->residence += steady.residence;
    waves->last_residence += steady.last_residence;
    for (Bound bound = 0; bound < BOUND_KINDS; bound++) {
        if (steady.bounds.by[bound] > waves->bounds.by[bound])
            waves->bounds.busiest[bound] = steady.bounds.busiest[bound];
        waves->bounds.by[bound] += steady.bounds.by[bound];
    }
}

// Where starting blocks is the limit, an SM holds those that began within one block's time.
static void bound_by_starts(const Evaluation *evaluation, Waves *waves) {
    enum { REFINEMENTS = 4 };
    const SoftDemand *demand = evaluation->demand;
    double sms = demand->code->machine->model->sm_count, each = cycles_a_start(evaluation);
    waves->starting = fmax(0, demand->blocks - sms) * each;
    if (waves->starting + waves->latency <= waves->cycles) return;
    double residence = waves->latency;
    for (int i = 0; i < REFINEMENTS; i++) {
        double held = fmax(1, fmin(demand->blocks_per_sm, residence / each / sms));
        waves->bounds =
            bounds_of_blocks(demand, &evaluation->total, waves->latency, held, held * sms);
        residence = overlapped(&waves->bounds);
    }
    waves->residence = waves->last_residence = residence;
    waves->cycles = waves->starting + waves->latency;
}

Waves run_waves(const Evaluation *evaluation) {
    const SoftDemand *demand = evaluation->demand;
    BlockBin all = sum_of_bins(demand);
    Waves waves = {.longest_factor = longest_warp_factor(evaluation, all)};
    WaveStage stages[STAGES] = {stage_of_blocks(evaluation, waves.longest_factor, false)};
    stages[OTHER_STAGE].latency += demand->waited / demand->blocks;
    time_the_waves(evaluation, &stages[OTHER_STAGE], true, &waves);
    if (demand->code->machine->steady_phases)
        add_steady_stage(evaluation, &stages[STEADY_STAGE], &waves);
    bound_by_starts(evaluation, &waves);
    waves.even_cycles = waves.cycles;
    if (demand->blocks == 1) return waves;
    waves.cycles = fmax(waves.cycles, fmax(end_of_slowest_block(demand, stages, all, waves.cycles),
                                           end_of_fullest_sm(evaluation, waves.latency, all)));
    return waves;
}

double weight_of_bound(const Bounds *bounds, Bound bound) {
    double sum = 0;
    for (Bound each = 0; each < BOUND_KINDS; each++) sum += to_norm_power(bounds->by[each]);
    return share_of(to_norm_power(bounds->by[bound]), sum);
}
