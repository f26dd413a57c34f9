// How much of a launch's atomic work falls on its busiest place, by the samples.
#include <math.h>

#include "base/vec.h"
#include "soft/timing/demand.h"

// Sums at random over 512 bytes are as slow as over one line, and then faster in proportion.
enum { SLICE_LINES = 4 };

typedef struct {
    uint64_t place;
    uint32_t sm;
    float work;
} AtomicWork;

// Atomics at one address wait for each other, and in a request they hold their slice meanwhile.
AtomicCycles atomic_cycles(const SoftDemand *demand, uint32_t site, double lines, double rounds,
                           double repeats) {
    const GpuCosts *costs = costs_of(demand);
    const Code *code = demand->code;
    bool on_floats = code->instructions[code->machine->site_sources[site]].lowering.on_floats;
    double round = costs->clock_hz /
                   (on_floats ? costs->atomic_address_rate : costs->atomic_integer_address_rate);
    double sector = costs->clock_hz / costs->atomic_line_rate / LINE_SECTORS;
    return (AtomicCycles){rounds * round,
                          repeats * sector + (rounds - lines) * fmax(0, round - sector)};
}

static int by_place_then_work(const void *a, const void *b) {
    const AtomicWork *x = a, *y = b;
    return COMPARE(x->place, y->place) ?: COMPARE(x->work, y->work);
}

// A place that both SMs use is taken to be used so by all. One that only one uses is that SM's own.
static double hottest_share(AtomicWork *all, double own_share) {
    double totals[SAMPLED_SMS] = {0}, there[SAMPLED_SMS] = {0}, hottest = 0;
    arreach(work, all) totals[work->sm] += work->work;
    arrsort(all, by_place_then_work);
    arreach(work, all) {
        there[work->sm] += work->work;
        if (work + 1 < all + arrlen(all) && work[1].place == work->place) continue;
        double first = share_of(there[0], totals[0]), second = share_of(there[1], totals[1]);
        hottest = fmax(hottest, fmax(fmin(first, second), fmax(first, second) * own_share));
        there[0] = there[1] = 0;
    }
    return hottest;
}

void find_hot_spots(SoftDemand *demand, const LaunchSamples *samples) {
    AtomicWork *lines = NULL, *slices = NULL, *shared = NULL;
    arreach(entry, samples->blocks) {
        const SampledBlock *block = *entry;
        for (uint32_t warp = 0; warp < block->warp_count; warp++) {
            arreach(touch, block->touches[warp]) {
                if (!touch->allocation && entry == samples->blocks)
                    arrput(shared, ((AtomicWork){touch->line, 0, touch->rounds}));
                if (!touch->allocation || !touch->rounds) continue;
                AtomicCycles cycles =
                    atomic_cycles(demand, touch->site, 1, touch->rounds, touch->repeats);
                arrput(lines, ((AtomicWork){pair_key(touch->allocation, touch->line), block->sm,
                                            (float)cycles.line}));
                arrput(slices, ((AtomicWork){pair_key(touch->allocation, touch->line / SLICE_LINES),
                                             block->sm, (float)cycles.slice}));
            }
        }
    }
    demand->hot_line_share = hottest_share(lines, 1.0 / samples->busy_sms);
    demand->hot_slice_share = hottest_share(slices, 1.0 / samples->busy_sms);
    demand->shared_hot_share = hottest_share(shared, 1);
    arrfree(lines);
    arrfree(slices);
    arrfree(shared);
}
