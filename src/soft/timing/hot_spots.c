// How much of a launch's atomic work falls on its busiest places, by the samples.
#include <math.h>

#include "base/vec.h"
#include "soft/timing/demand.h"

// Sums at random over 512 bytes are as slow as over one line, and then faster in proportion.
enum { SLICE_LINES = 4 };

typedef struct {
    uint64_t place;
    uint32_t wave, sm;
    double work;
} AtomicWork;

// The sums of each sampled SM at one place in one wave.
typedef struct {
    double of[SAMPLED_SMS];
} SmWork;

// A line's rounds wait for each other. Its slice is free again sooner: as soon as for an integer,
// and a little later for each further sector.
AtomicCycles atomic_cycles(const SoftDemand *demand, uint32_t site, double rounds, double repeats) {
    const GpuCosts *costs = costs_of(demand);
    const Code *code = demand->code;
    bool on_floats = code->instructions[code->machine->site_sources[site]].lowering.on_floats;
    double integer = costs->clock_hz / costs->atomic_integer_address_rate;
    double further =
        fmax(0, costs->clock_hz / costs->atomic_line_rate - integer) / (LINE_SECTORS - 1);
    return (AtomicCycles){rounds *
                              (on_floats ? costs->clock_hz / costs->atomic_address_rate : integer),
                          rounds * integer + (repeats - rounds) * further};
}

static int by_wave_then_place(const void *a, const void *b) {
    const AtomicWork *x = a, *y = b;
    return COMPARE(x->wave, y->wave) ?: COMPARE(x->place, y->place) ?: COMPARE(x->work, y->work);
}

// Moves `*work` past its place.
static SmWork sum_at_place(const AtomicWork **work, const AtomicWork *end) {
    SmWork sum = {0};
    for (const AtomicWork *first = *work;
         *work < end && (*work)->place == first->place && (*work)->wave == first->wave; ++*work)
        sum.of[(*work)->sm] += (*work)->work;
    return sum;
}

// Each wave may have its own busiest place. One that both SMs use is taken to be used so by all,
// and one that only one uses to be that SM's own. Frees `all`.
static double hottest_share(AtomicWork *all, double own_share) {
    if (!all) return 0;
    arrsort(all, by_wave_then_place);
    double hot = 0, total = 0;
    for (const AtomicWork *work = all, *end = all + arrlen(all); work < end;) {
        double totals[SAMPLED_SMS] = {0}, hottest = 0;
        const AtomicWork *next_wave = work;
        for (; next_wave < end && next_wave->wave == work->wave; next_wave++)
            totals[next_wave->sm] += next_wave->work;
        while (work < next_wave) {
            SmWork there = sum_at_place(&work, end);
            double first = share_of(there.of[0], totals[0]),
                   second = share_of(there.of[1], totals[1]);
            hottest = fmax(hottest, fmax(fmin(first, second), fmax(first, second) * own_share));
        }
        hot += hottest * (totals[0] + totals[1]);
        total += totals[0] + totals[1];
    }
    arrfree(all);
    return hot / total;
}

static uint64_t word_of_touch(const LineTouch *touch) {
    return pair_key(touch->allocation, touch->line * WARP_LANES + touch->word);
}

// From each warp's first swap in the first wave. A touch names only the busiest word of its line,
// so meetings between warps are scaled up to all its lanes.
static double count_contenders(const SoftDemand *demand, const LaunchSamples *samples) {
    AtomicWork *all = NULL;
    double lanes = 0, named = 0, within = 0, between = 0;
    arreach(entry, samples->blocks) {
        const SampledBlock *block = *entry;
        for (uint32_t warp = 0; block->turn < demand->blocks_per_sm && warp < block->warp_count;
             warp++) {
            bool found = false;
            arreach(touch, block->touches[warp]) {
                if (found && touch->wavefronts) break;
                if (!touch->allocation || !demand->code->machine->site_swaps[touch->site]) continue;
                found = true;
                arrput(all, ((AtomicWork){word_of_touch(touch), 0, block->sm, touch->rounds}));
                lanes += touch->further_lanes + 1;
                named += touch->rounds;
                within += touch->rounds * touch->rounds;
            }
        }
    }
    if (!all) return 0;
    arrsort(all, by_wave_then_place);
    for (const AtomicWork *work = all, *end = all + arrlen(all); work < end;) {
        SmWork there = sum_at_place(&work, end);
        between += there.of[0] * there.of[0] + there.of[1] * there.of[1] +
                   2 * there.of[0] * there.of[1] * (samples->busy_sms - 1);
    }
    arrfree(all);
    return (within + (between - within) * lanes / named) / named;
}

// A few warps say little of words that are spread at random. But the device runs a warp's own swaps
// as a card would, and how often those fail shows how often any two lanes meet.
static double contenders_at_random(const SoftDemand *demand, const LaunchSamples *samples) {
    double tries = 0, updates = 0;
    arreach(site, demand->sites) {
        if (!demand->code->machine->site_swaps[site - demand->sites]) continue;
        tries += (double)samples->sites[site - demand->sites][PTX_GLOBAL].lanes;
        updates += site->global_updates;
    }
    double meeting = 2 * (share_of(tries, updates) - 1) / (WARP_LANES - 1);
    double threads = fmin(demand->blocks, demand->blocks_per_sm * samples->busy_sms) *
                     demand->block_warps * WARP_LANES;
    return meeting < demand->hot_line_share ? meeting * fmin(threads, updates) : 0;
}

void find_hot_spots(SoftDemand *demand, const LaunchSamples *samples) {
    AtomicWork *lines = NULL, *slices = NULL, *shared = NULL;
    bool has_atomics = false;
    arreach(site, demand->code->sites) has_atomics |= site->kind == ACCESS_ATOMIC;
    if (!has_atomics) return;
    arreach(entry, samples->blocks) {
        const SampledBlock *block = *entry;
        uint32_t wave = block->turn / (uint32_t)demand->blocks_per_sm;
        for (uint32_t warp = 0; warp < block->warp_count; warp++) {
            arreach(touch, block->touches[warp]) {
                if (!touch->allocation && entry == samples->blocks)
                    arrput(shared, ((AtomicWork){touch->line, 0, 0, touch->rounds}));
                if (!touch->allocation || !touch->rounds) continue;
                AtomicCycles cycles =
                    atomic_cycles(demand, touch->site, touch->rounds, touch->repeats);
                arrput(lines, ((AtomicWork){pair_key(touch->allocation, touch->line), wave,
                                            block->sm, cycles.line}));
                arrput(slices, ((AtomicWork){pair_key(touch->allocation, touch->line / SLICE_LINES),
                                             wave, block->sm, cycles.slice}));
            }
        }
    }
    demand->hot_line_share = hottest_share(lines, 1.0 / samples->busy_sms);
    demand->hot_slice_share = hottest_share(slices, 1.0 / samples->busy_sms);
    demand->shared_hot_share = hottest_share(shared, 1);
    demand->contenders =
        fmax(count_contenders(demand, samples), contenders_at_random(demand, samples));
}
