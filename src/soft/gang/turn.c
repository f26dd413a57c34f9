// A gang's turn: the loop of run/warp.c, for all its warps at once.
#include "soft/gang/handlers.h"

typedef enum { GANG_GOES_ON, GANG_YIELDED, GANG_DISBANDED } GangOutcome;

LANES_INLINE RegisterSet registers_of_waiting_lanes(const Gang *gang) {
    RegisterSet live = 0;
    for (uint32_t i = 0; i < gang->ready_count; i++) live |= gang->ready[i].run->gang.live;
    for (uint32_t i = 0; i < gang->barrier_count; i++)
        live |= gang->at_barrier[i].run->next->gang.live;
    return live;
}

// The running lanes are at the start of `run`.
__attribute__((noinline)) static GangOutcome disband_at(Gang *gang, const Run *run) {
    gang_add_path(gang, run, gang->path);
    RegisterSet live = registers_of_waiting_lanes(gang);
    for (uint32_t i = GANG_FIRST_REGISTER; i < gang->worker->grid->code->gang.first_predicate; i++)
        if (live & register_set_of(i)) PER_ISA(value_bring_home)(gang, &gang->values[i]);
    gang_disband(gang);
    return GANG_DISBANDED;
}

LANES_INLINE void check_gang_stop(Gang *gang, const Op *op, GangMask mask) {
    if (LIKELY(!grid_is_stopping(gang->worker->grid))) return;
    unsigned number = first_lane(gang_mask_warps(mask));
    warp_check_stop(&gang->warps[number], op, mask[number]);
}

// At the end of a loop, as loses_patience does for a warp. Where lanes yield to others of the gang,
// their warps' own paths are needed: those others come to any run in turn a round earlier.
__attribute__((noinline)) static GangOutcome renew_patience(Gang *gang, const Run *run,
                                                            const Run *next) {
    GangMask mask = gang->path;
    uint32_t yielding = 0;
    EACH_LANE(number, gang_mask_warps(mask & (GangMask)(gang->patience < 0))) {
        int32_t lanes = (int32_t)lane_count(mask[number]);
        bool shrinking = lanes < gang->fewest_lanes[number];
        gang->patience[number] = PATIENCE;
        gang->fewest_lanes[number] = shrinking ? lanes : WARP_LANES;
        yielding |= (uint32_t)!shrinking << number;
    }
    check_gang_stop(gang, run->last, mask);
    grid_recruit(gang->worker);
    bool leaves_others = gang->ready_count || (yielding != gang_mask_warps(mask) &&
                                               gang->worker->grid->code->gang.has_turns);
    if (!yielding || !leaves_others) {
        gang_add_path(gang, next, mask);
        return yielding ? GANG_YIELDED : GANG_GOES_ON;
    }
    disband_at(gang, next);
    EACH_LANE(number, yielding) {
        WarpState *state = gang->warps[number].state;
        for (Path *path = state->paths; path < state->paths + state->path_count; path++)
            if (path->mask == mask[number]) path->state = PATH_YIELDED;
    }
    return GANG_DISBANDED;
}

// Returns whether any of the running warps is out of patience.
LANES_INLINE bool charge_running_warps(Gang *gang, uint32_t instructions, uint64_t effort) {
    effort = effort > PATIENCE ? PATIENCE + 1 : effort;
    GangCounts running = gang->path != 0, patience = gang->patience - (running & (int32_t)effort);
    GangCounts spent = patience < 0;
    gang->patience = patience | spent;
    GangTotals pairs = (GangTotals)(running & (int32_t)instructions);
    gang->instructions[0] += pairs & UINT32_MAX;
    gang->instructions[1] += pairs >> 32;
    return !gang_mask_is_empty((GangMask)(spent & running));
}

LANES_INLINE GangMask where_leader_lanes(GangMask lanes) {
    return (GangMask)((lanes == 1) | (lanes == 1U << 31) | (lanes == 0x10001));
}

// As split_at_branch, for each warp that has lanes on both sides.
LANES_INLINE void count_gang_split(Gang *gang, const Run *run, GangMask taken, GangMask others) {
    GangMask split = (GangMask)((taken != 0) & (others != 0)), spared = {0};
    if (run->spares == SPARES_FOLLOWERS) {
        GangMask leads = where_leader_lanes(taken);
        spared = (others & leads) | (taken & ~leads & where_leader_lanes(others));
    } else if (run->spares != SPARES_NONE) {
        spared = run->spares == SPARES_TAKEN ? taken : others;
    }
    gang->due = (gang->due | ((taken | others) & split)) & ~(spared & split);
    gang->tallies[run->tally][TALLY_DIVERGED] +=
        (uint64_t)__builtin_popcount(gang_mask_warps(split));
}

// A warp that goes back as one, while others split, is at the end of a loop as it would be alone.
__attribute__((noinline)) static GangOutcome split_when_spent(Gang *gang, const Run *run,
                                                              GangMask taken, GangMask others) {
    GangMask split = (GangMask)((taken != 0) & (others != 0));
    bool target_is_back = run->target <= run;
    GangMask back = (target_is_back ? taken : run->next <= run ? others : (GangMask){0}) & ~split;
    if (!gang_mask_is_empty(taken & ~back)) gang_add_path(gang, run->target, taken & ~back);
    if (!gang_mask_is_empty(others & ~back)) gang_add_path(gang, run->next, others & ~back);
    if (gang_mask_is_empty(back)) return GANG_GOES_ON;
    gang->path = back;
    return renew_patience(gang, run, target_is_back ? run->target : run->next);
}

// Whether no warp would have to wait for more lanes at the run's collective op.
LANES_INLINE bool collective_is_whole(Gang *gang, const Run *run) {
    GangMask absent = gang->live & ~gang->path & (GangMask)(gang->path != 0);
    if (operand_is_constant(run->last->operands[run->members]))
        absent &= (Mask)gang_value(gang, run->gang.end, run->members)->base;
    return gang_mask_is_empty(absent);
}

LANES_INLINE void wait_at_gang_barrier(Gang *gang, const Run *run) {
    GangPath *path = gang->at_barrier, *end = path + gang->barrier_count;
    while (path < end && path->run != run) path++;
    path->mask = path < end ? path->mask | gang->path : gang->path;
    path->run = run;
    gang->barrier_count += path == end;
}

// Whether the running lanes are all that the barrier waits for.
LANES_INLINE bool is_alone_at_barrier(const Gang *gang) {
    return !(gang->ready_count | gang->barrier_count) &&
           gang->warp_count == gang->block->warp_count;
}

// Runs the lanes of `*next_mask` from `*next_run` until they split, wait, end, or reach where
// others are. It may leave there the lanes that go next.
LANES_INLINE GangOutcome run_gang_path(Gang *gang, const Run **next_run, GangMask *next_mask) {
    const Run *run = *next_run;
    const GangMask mask = *next_mask;
    *next_run = NULL;
    const uint32_t warps = (uint32_t)__builtin_popcount(gang_use_mask(gang, mask));
    const uint32_t lanes = gang_mask_lanes(mask);
    const GangMask idle_lanes = gang->due & ~mask & (GangMask)(mask != 0);
    const uint32_t idle = gang_mask_is_empty(idle_lanes) ? 0 : gang_mask_lanes(idle_lanes);
    const Run *horizon = gang->ready_count ? gang->ready[gang->ready_count - 1].run : NULL;
    gang->path = mask;
    gang->kept = registers_of_waiting_lanes(gang);
    uint64_t effort = 0;
    for (uint32_t instructions = 0;;) {
        if (run->gang.in_turn || (run->end == END_COLLECTIVE && !collective_is_whole(gang, run))) {
            charge_running_warps(gang, instructions, effort);
            return disband_at(gang, run);
        }
        uint64_t *tally = gang->tallies[run->tally];
        tally[TALLY_WARPS] += warps;
        tally[TALLY_LANES] += lanes;
        if (idle) tally[TALLY_IDLE] += idle;
        instructions += run->instructions;
        effort += run->effort;
        for (const GangOp *op = run->gang.first, *end = run->gang.end; op != end; op++)
            op->run(gang, op);
        const Run *next = run->next;
        if (run->end == END_BRANCH) {
            GangMask taken = (gang->values[run->gang.predicate].mask ^ run->invert) & gang->path;
            GangMask others = gang->path ^ taken;
            if (gang_mask_is_empty(others)) {
                next = run->target;
            } else if (!gang_mask_is_empty(taken)) {
                bool spent = charge_running_warps(gang, instructions, effort);
                count_gang_split(gang, run, taken, others);
                if (spent) return split_when_spent(gang, run, taken, others);
                bool target_first = run->target < next;
                gang_add_path(gang, target_first ? next : run->target,
                              target_first ? others : taken);
                *next_run = target_first ? run->target : next;
                *next_mask = target_first ? taken : others;
                return GANG_GOES_ON;
            }
        } else if (run->end == END_COLLECTIVE) {
            run->gang.end->run(gang, run->gang.end);
        } else if (run->end == END_EXIT) {
            charge_running_warps(gang, instructions, effort);
            gang->live &= ~gang->path;
            return GANG_GOES_ON;
        } else if (run->end == END_BARRIER && (next <= run || !is_alone_at_barrier(gang))) {
            if (charge_running_warps(gang, instructions, effort))
                check_gang_stop(gang, run->last, gang->path);
            wait_at_gang_barrier(gang, run);
            return GANG_GOES_ON;
        }
        if (next <= run) {
            if (charge_running_warps(gang, instructions, effort))
                return renew_patience(gang, run, next);
            effort = instructions = 0;
        } else if (horizon && next >= horizon) {
            charge_running_warps(gang, instructions, effort);
            *next_run = next;
            *next_mask = gang->path;
            return GANG_GOES_ON;
        }
        run = next;
    }
}

LANES_INLINE void sum_gang_instructions(Gang *gang) {
    GangTotals even = gang->instructions[0], odd = gang->instructions[1];
    GangTotals most = odd ^ ((even ^ odd) & (even > odd));
    int64_t low = most[0] > most[1] ? most[0] : most[1],
            high = most[2] > most[3] ? most[2] : most[3];
    GangTotals sums = even + odd;
    gang->most_instructions = (uint64_t)(low > high ? low : high);
    gang->all_instructions = (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

LANES_INLINE void start_gang(Gang *gang) {
    gang->at_start = false;
    gang->live = gang->due = gang->everyone;
    gang->unended = (1U << gang->warp_count) - 1;
    gang->patience = (GangCounts){0} + PATIENCE;
    gang->fewest_lanes = (GangCounts){0} + WARP_LANES;
    for (unsigned half = 0; half < 2; half++) gang->instructions[half] = (GangTotals){0};
    gang->ready_count = gang->barrier_count = 0;
}

LANES_INLINE void pass_gang_barrier(Gang *gang) {
    for (const GangPath *path = gang->at_barrier; gang->barrier_count;
         gang->barrier_count--, path++)
        gang_add_path(gang, path->run->next, path->mask);
}

// Makes `*run` and `*mask` the earliest of those lanes, if any, and the ready ones. False if there
// are none.
LANES_INLINE bool choose_gang_path(Gang *gang, const Run **run, GangMask *mask) {
    if (!gang->ready_count) return *run;
    const GangPath *earliest = &gang->ready[gang->ready_count - 1];
    if (*run && *run < earliest->run) return true;
    if (*run && *run != earliest->run) {
        gang_add_path(gang, *run, *mask);
        *run = NULL;
    }
    earliest = &gang->ready[--gang->ready_count];
    *mask = *run ? *mask | earliest->mask : earliest->mask;
    *run = earliest->run;
    return true;
}

bool PER_ISA(gang_run)(Gang *gang) {
    const Run *run = NULL;
    GangMask mask = gang->everyone;
    if (gang->at_start) {
        start_gang(gang);
        run = gang->entry;
    } else if (!gang->ready_count) {
        pass_gang_barrier(gang);
    }
    choose_gang_path(gang, &run, &mask);
    check_gang_stop(gang, run->first, mask);
    do {
        GangOutcome outcome = run_gang_path(gang, &run, &mask);
        if (outcome != GANG_GOES_ON) return outcome == GANG_YIELDED;
    } while (choose_gang_path(gang, &run, &mask));
    uint32_t waiting = gang_mask_warps(gang->live), shift = gang->warps->number;
    uint32_t ended = gang->unended & ~waiting;
    if (ended) sum_gang_instructions(gang);
    gang->unended = waiting;
    barrier_warps_stop(gang->block, waiting << shift, ended << shift);
    return false;
}
