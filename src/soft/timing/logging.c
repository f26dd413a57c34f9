// Writes the sampled accesses into the logs of samples.h.
#include <string.h>

#include "base/vec.h"
#include "soft/code/lanes.h"
#include "soft/run/site.h"

enum { WORD_BYTES = 4, SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES };

// A warp's lanes in one allocation: each one's line there, and a bit for each of its words.
typedef struct {
    LANES_ALIGNED uint32_t lines[WARP_LANES];
    LANES_ALIGNED uint32_t words[WARP_LANES];
} LanePlaces;

// Lanes beyond the allocation of the base count as if it went on. They are rare.
LANES_INLINE void find_lane_places(LanePlaces *places, const SiteTarget *target,
                                   const WatchedAccess *access, unsigned warp) {
    const int32_t *offsets = access->offsets + warp * WARP_LANES;
    uint64_t base = access->base - target->start - REACH_MARGIN;
    uint32_t line = (uint32_t)(base >> LINE_BITS), within = base % LINE_BYTES;
    uint32_t words = (1U << (access->bytes + WORD_BYTES - 1) / WORD_BYTES) - 1;
    ALL_LANES_DO(lane) {
        int32_t at = offsets[lane] + (int32_t)within;
        places->lines[lane] = line + (uint32_t)(at >> LINE_BITS);
        places->words[lane] = words << ((uint32_t)at % LINE_BYTES / WORD_BYTES);
    }
}

// Those of `lanes` that are in the line of the first, and their words.
LANES_INLINE Mask gather_line(const LanePlaces *places, Mask lanes, uint32_t *words) {
    uint32_t line = places->lines[first_lane(lanes)], all = 0;
    Mask same = lanes & LANES_WHERE(lane, places->lines[lane] == line);
    if (same & (same - 1))
        ALL_LANES_DO(lane) all |= places->words[lane] & -(uint32_t)lanes_has(same, lane);
    *words = all | places->words[first_lane(lanes)];
    return same;
}

void PER_ISA(log_sampled_lanes)(Sampler *sampler, const Block *block, const WatchedAccess *access,
                                unsigned warp, Mask lanes) {
    const BlockSampling *sampling = &block->state->sampling;
    const SiteTarget *target = &sampler->targets[access->op->site];
    LanePlaces places;
    find_lane_places(&places, target, access, warp);
    for (uint32_t words; lanes;) {
        uint32_t line = places.lines[first_lane(lanes)];
        lanes &= ~gather_line(&places, lanes, &words);
        visit_log_add(&sampler->log, (LineVisit){line, target->serial, sampling->wave,
                                                 sampling->ticks[access->first_warp + warp],
                                                 access->kind == ACCESS_STORE ? 0 : words,
                                                 access->kind == ACCESS_LOAD ? 0 : words});
    }
}

// L1 has the banks of shared memory. It counts the lines that want each of the 32, a bit at a time.
enum { COUNTER_BITS = 6 };
typedef uint32_t BankCounters[COUNTER_BITS];

LANES_INLINE void add_to_banks(BankCounters counters, uint32_t words) {
    for (unsigned bit = 0; bit < COUNTER_BITS; bit++) {
        counters[bit] ^= words;
        words &= ~counters[bit];
    }
}

LANES_INLINE uint8_t most_in_any_bank(const BankCounters counters) {
    uint32_t busiest = UINT32_MAX;
    uint8_t most = 0;
    for (unsigned bit = COUNTER_BITS; bit-- > 0;)
        if (busiest & counters[bit]) busiest &= counters[bit], most |= 1U << bit;
    return most;
}

static void count_atomic_rounds(LineTouch *touch, const LanePlaces *places, Mask lanes,
                                bool combined) {
    uint8_t at_word[WARP_LANES] = {0}, in_sector[LINE_SECTORS] = {0};
    EACH_LANE(lane, lanes) {
        unsigned word = first_lane(places->words[lane]);
        uint8_t there = combined ? 1 : ++at_word[word], *most = &in_sector[word / SECTOR_WORDS];
        if (there > *most) *most = there, touch->repeats++;
        if (there > touch->rounds) touch->rounds = there, touch->word = word;
    }
    touch->further_lanes = lane_count(lanes) - 1;
}

// Returns how many touches it made, each from `blank`.
LANES_INLINE size_t touch_global_lines(LineTouch *touches, LineTouch blank,
                                       const SiteTarget *target, const SiteInfo *info,
                                       const WatchedAccess *access, unsigned warp) {
    LanePlaces places;
    find_lane_places(&places, target, access, warp);
    BankCounters counters = {0};
    size_t count = 0;
    blank.allocation = target->serial;
    for (Mask rest = access->masks[warp], same; rest; rest &= ~same) {
        uint32_t words;
        same = gather_line(&places, rest, &words);
        add_to_banks(counters, words);
        blank.line = places.lines[first_lane(rest)];
        blank.sectors = sectors_of_words(words);
        touches[count++] = blank;
        if (access->kind == ACCESS_ATOMIC)
            count_atomic_rounds(&touches[count - 1], &places, same, info->combined);
    }
    touches->wavefronts = most_in_any_bank(counters);
    return count;
}

LANES_INLINE size_t touch_shared_word(LineTouch *touch, LineTouch blank,
                                      const WatchedAccess *access, unsigned warp) {
    const int32_t *offsets = access->offsets + warp * WARP_LANES;
    *touch = blank;
    touch->wavefronts = 1;
    for (Mask rest = access->masks[warp], same; lane_count(rest) > touch->rounds; rest &= ~same) {
        int32_t offset = offsets[first_lane(rest)];
        same = rest & LANES_WHERE(lane, offsets[lane] == offset);
        if (lane_count(same) <= touch->rounds) continue;
        touch->rounds = (uint8_t)lane_count(same);
        touch->line = ((uint32_t)access->base + (uint32_t)offset) / WORD_BYTES;
    }
    return 1;
}

// An asynchronous copy's load is the second site of its op.
void PER_ISA(log_request)(Sampler *sampler, const Block *block, const WatchedAccess *access,
                          unsigned warp) {
    BlockSampling *sampling = &block->state->sampling;
    if (sampling->sampled->sm && access->kind != ACCESS_ATOMIC) return;
    const Site *sites = block->warps->sites;
    uint32_t site = access->op->site + (sites[access->op->site].info->kind != access->kind),
             number = access->first_warp + warp;
    LineTouch blank = {.site = site,
                       .barriers =
                           (uint8_t)(block->state->barriers_opened - sampling->first_barrier)};
    LineTouch made[WARP_LANES], **touches = &sampling->sampled->touches[number];
    size_t count = access->space == PTX_GLOBAL
                       ? touch_global_lines(made, blank, &sampler->targets[access->op->site],
                                            sites[site].info, access, warp)
                       : touch_shared_word(made, blank, access, warp);
    memcpy(arraddnptr(*touches, count), made, count * sizeof *made);
    if (arrlenu(*touches) >= sampler->launch->touches_per_warp) sampling->logged &= ~(1U << number);
}
