// Where a launch's time goes: to which parts, to which stalls of its warps, and to which lines.
#include <math.h>

#include "base/vec.h"
#include "soft/timing/evaluation.h"

static const struct {
    CardUnit unit;
    Stall queueing; // of warps that wait while it is the limit
} RESOURCES[RESOURCE_KINDS] = {
    [ON_ISSUE] = {UNIT_OF_ISSUE, STALL_NOT_SELECTED},
    [ON_ALU] = {UNIT_OF_ALU, STALL_MATH_PIPE_THROTTLE},
    [ON_FMA] = {UNIT_OF_FMA, STALL_MATH_PIPE_THROTTLE},
    [ON_MULTIPLIER] = {UNIT_OF_FMA, STALL_MATH_PIPE_THROTTLE},
    [ON_FP16] = {UNIT_OF_FP16, STALL_MATH_PIPE_THROTTLE},
    [ON_FP64] = {UNIT_OF_FP64, STALL_MATH_PIPE_THROTTLE},
    [ON_XU] = {UNIT_OF_XU, STALL_MIO_THROTTLE},
    [ON_TENSOR] = {UNIT_OF_TENSOR, STALL_MATH_PIPE_THROTTLE},
    [ON_LSU] = {UNIT_OF_LSU, STALL_MIO_THROTTLE},
    [ON_L1_DATA] = {UNIT_OF_L1_DATA, STALL_MIO_THROTTLE},
    [ON_TEXTURE] = {UNIT_OF_TEXTURE, STALL_TEX_THROTTLE},
    [ON_CONSTANT] = {UNIT_OF_CONSTANT, STALL_MIO_THROTTLE},
    [ON_WAY_TO_L2] = {UNIT_OF_CROSSBAR, STALL_LONG_SCOREBOARD},
    [ON_WAY_FROM_L2] = {UNIT_OF_CROSSBAR, STALL_LONG_SCOREBOARD},
    [ON_L2] = {UNIT_OF_L2, STALL_LONG_SCOREBOARD},
    [ON_DRAM] = {UNIT_OF_DRAM, STALL_LONG_SCOREBOARD},
    [ON_HOST_LINK] = {UNIT_OF_HOST_LINK, STALL_LONG_SCOREBOARD},
    [ON_ATOMICS] = {UNIT_OF_ATOMICS, STALL_LONG_SCOREBOARD},
    [ON_HOT_ATOMICS] = {UNIT_OF_HOT_ATOMICS, STALL_LONG_SCOREBOARD},
};

static void find_busy_shares(const Evaluation *evaluation, const Waves *waves) {
    LaunchEstimate *estimate = evaluation->estimate;
    double sms = evaluation->demand->code->machine->model->sm_count;
    for (Resource resource = 0; resource < ON_LATENCY; resource++) {
        double *busy = &estimate->busy[RESOURCES[resource].unit];
        double cycles = evaluation->total.on[resource] / (resource < ON_L2 ? sms : 1);
        *busy = fmax(*busy, fmin(1, cycles / estimate->cycles));
    }
    estimate->busy[UNIT_OF_BLOCK_STARTS] = waves->starting / estimate->cycles;
}

// Warps wait for a load's data where there are loads, and otherwise for room to issue more stores.
static Stall queueing_stall(const Evaluation *evaluation, Resource resource) {
    const LaunchEstimate *estimate = evaluation->estimate;
    bool is_global = estimate->l1_wavefronts > 2 * evaluation->shared_wavefronts;
    if (resource == ON_L1_DATA || resource == ON_LSU)
        return is_global ? STALL_LG_THROTTLE : STALL_MIO_THROTTLE;
    Stall stall = RESOURCES[resource].queueing;
    return stall == STALL_LONG_SCOREBOARD && !evaluation->lone_stalls[stall] ? STALL_LG_THROTTLE
                                                                             : stall;
}

// A warp that is done while others of its block go on has left, unless it waits at a barrier.
//
// A part that is the limit serves the oldest warps first, so those of the last wave leave one after
// another, and on average after half of their queueing. A barrier keeps a block's together.
static double find_warp_cycles(const Evaluation *evaluation, const Waves *waves,
                               double lone_cycles) {
    const SoftDemand *demand = evaluation->demand;
    double warps = demand->blocks * demand->block_warps, on_sm = resident_warps(demand);
    bool synchronises = demand->code->machine->phase_count > 1;
    double evenness = synchronises ? 1 : fmin(1, share_of(lone_cycles / warps, waves->latency));
    double groups = synchronises ? on_sm / demand->block_warps : ceil(on_sm / 4);
    double early = fmax(0, waves->last_residence - waves->latency) * (1 - 1 / groups) / 2;
    double sharing = synchronises ? 0 : (1 - 1 / demand->block_warps) / 2;
    double residence = waves->residence;
    double block_cycles = (demand->blocks - waves->last_blocks) * residence +
                          waves->last_blocks * (waves->last_residence - early);
    (void)sharing;
    return fmax(lone_cycles, block_cycles * demand->block_warps * evenness);
}

static void find_stalls(const Evaluation *evaluation, const Waves *waves) {
    const SoftDemand *demand = evaluation->demand;
    LaunchEstimate *estimate = evaluation->estimate;
    double lone = 0;
    for (Stall stall = 0; stall < STALL_KINDS; stall++)
        lone += estimate->stalls[stall] = evaluation->lone_stalls[stall];
    estimate->stalls[STALL_WAIT] += demand->waited * demand->block_warps;
    lone += demand->waited * demand->block_warps;
    estimate->warp_cycles = find_warp_cycles(evaluation, waves, lone);
    double rest = estimate->warp_cycles - lone,
           queueing = 1 - weight_of_bound(&waves->bounds, BOUND_BY_LATENCY);
    if (demand->code->machine->phase_count > 1) {
        double critical =
            evaluation->total.on[ON_LATENCY] * waves->longest_factor * demand->block_warps;
        double waiting =
            fmin(rest, fmax(0, critical - lone) * share_of(estimate->warp_cycles, critical));
        estimate->stalls[STALL_BARRIER] += waiting;
        rest -= waiting;
    }
    if (!(queueing > 0)) estimate->stalls[STALL_NOT_SELECTED] += rest;
    for (Bound bound = BOUND_BY_SCHEDULERS; bound < BOUND_KINDS && queueing > 0; bound++)
        estimate->stalls[queueing_stall(evaluation, waves->bounds.busiest[bound])] +=
            rest * weight_of_bound(&waves->bounds, bound) / queueing;
}

// Each bound has its weight in the time, which the lines share as they do its work.
static void find_line_times(const Evaluation *evaluation, const Waves *waves) {
    LaunchEstimate *estimate = evaluation->estimate;
    for (Bound bound = 0; bound < BOUND_KINDS; bound++) {
        Resource resource = waves->bounds.busiest[bound];
        double ns = estimate->ns * weight_of_bound(&waves->bounds, bound);
        arreach(line, estimate->lines) {
            line->ns += ns * share_of(evaluation->places[line - estimate->lines].on[resource],
                                      evaluation->total.on[resource]);
        }
    }
}

void break_time_down(const Evaluation *evaluation, const Waves *waves) {
    const SoftDemand *demand = evaluation->demand;
    const GpuModel *model = demand->code->machine->model;
    LaunchEstimate *estimate = evaluation->estimate;
    double cycles_a_ns = evaluation->costs->clock_hz / 1e9, sms = model->sm_count;
    estimate->ns = evaluation->costs->empty_kernel_ns + waves->cycles / cycles_a_ns;
    estimate->cycles = estimate->ns * cycles_a_ns;
    estimate->warps_per_sm = model_architecture(model)->threads_per_sm / (double)WARP_LANES;
    estimate->room = fmin(1, demand->blocks / demand->blocks_per_sm / sms);
    find_busy_shares(evaluation, waves);
    find_stalls(evaluation, waves);
    find_line_times(evaluation, waves);
    // An SM is active while it holds any block.
    double held = estimate->warp_cycles / demand->block_warps / sms;
    estimate->active_cycles = waves->even_cycles * fmin(1, demand->blocks / sms);
    if (demand->blocks > sms * demand->blocks_per_sm)
        estimate->active_cycles =
            fmin(estimate->active_cycles, waves->residence * demand->blocks / sms);
    estimate->active_cycles = fmax(estimate->active_cycles, held / demand->blocks_per_sm);
}
