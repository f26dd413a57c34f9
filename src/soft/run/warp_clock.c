// See warp_clock.h.
#include "soft/run/warp_clock.h"

// A loop that does nothing but read the clock soon takes long strides, each a small share of its
// wait so far. So it ends quickly however long it is to wait, and not much too late.
enum { READS_BEFORE_STRIDES = 64, STRIDES_A_WAIT = 128, LONGEST_STRIDE = 1 << 24 };

static double cycles_a_nanosecond(const Block *block) { return block->launch->clock_hz / 1e9; }

static void let_cycles_pass(Warp *warp, uint64_t cycles) {
    WarpClock *clock = &warp->state->clock;
    clock->cycles += cycles;
    clock->waited += cycles;
    if (clock->waited > warp->block->state->waited) warp->block->state->waited = clock->waited;
}

// Warps that share a scheduler cannot each issue more often than in turn.
static uint64_t cycles_since_start(Warp *warp, const Op *op) {
    const Grid *grid = warp->state->worker->grid;
    const OpOrigin *origin = &grid->code->origins[op->origin];
    WarpClock *clock = &warp->state->clock;
    if (op != clock->last_reader || !origin->only_waits) {
        clock->repeats = 0;
        clock->first_reading = clock->cycles;
    } else if (++clock->repeats > READS_BEFORE_STRIDES) {
        uint64_t stride = (clock->cycles - clock->first_reading) / STRIDES_A_WAIT + 1;
        let_cycles_pass(warp, stride < LONGEST_STRIDE ? stride : LONGEST_STRIDE);
    }
    uint64_t blocks = (grid->block_count - 1) / (grid->launch->sm_count ?: 1) + 1;
    if (blocks > grid->launch->blocks_per_sm) blocks = grid->launch->blocks_per_sm;
    uint64_t issuing =
        clock->waited + warp->state->instructions * (blocks * warp->block->warp_count / SCHEDULERS);
    uint64_t now = clock->cycles - origin->cycles_after;
    if (now < issuing) now = issuing;
    clock->last_reader = op;
    return clock->last_reading = now > clock->last_reading ? now : clock->last_reading + 1;
}

uint64_t warp_read_cycles(Warp *warp, const Op *op) {
    double start = (double)warp->block->launch->start * cycles_a_nanosecond(warp->block);
    return (uint64_t)start + cycles_since_start(warp, op);
}

uint64_t warp_read_ns(Warp *warp, const Op *op) {
    double ns = (double)cycles_since_start(warp, op) / (cycles_a_nanosecond(warp->block) ?: 1);
    return (uint64_t)warp->block->launch->start + (uint64_t)ns;
}

void warp_sleep(Warp *warp, uint32_t ns) {
    enum { LONGEST_SLEEP_NS = 1000 * 1000 }; // as PTX has it
    let_cycles_pass(warp, (uint64_t)((ns < LONGEST_SLEEP_NS ? ns : LONGEST_SLEEP_NS) *
                                     cycles_a_nanosecond(warp->block)));
}

void warps_meet_in_time(Block *block, uint32_t warps) {
    uint64_t cycles = 0, waited = 0;
    EACH_LANE(number, warps) {
        const WarpClock *clock = &block->warps[number].state->clock;
        if (clock->cycles > cycles) cycles = clock->cycles, waited = clock->waited;
    }
    EACH_LANE(number, warps) {
        WarpClock *clock = &block->warps[number].state->clock;
        clock->cycles = cycles;
        clock->waited = waited;
    }
}
