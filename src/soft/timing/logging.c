// Writes the sampled accesses into the logs of samples.h.
#include <string.h>

#include "base/vec.h"
#include "soft/run/site.h"

enum { WORD_BYTES = 4, SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES };

void find_site_target(SiteTarget *target, uint64_t address) {
    Reach reach = reach_find(address);
    if (!reach.allocation) return; // the base of lanes that are all somewhere else
    uint64_t start = reach.allocation->address - REACH_MARGIN;
    *target =
        (SiteTarget){start, reach.start + reach.bytes - start, (uint32_t)reach.allocation->serial};
}

uint32_t site_of_access(const Block *block, const WatchedAccess *access) {
    return access->op->site + (block->warps->sites[access->op->site].info->kind != access->kind);
}

// The lane's allocation, and its line and words there.
static LineVisit locate_lane(Sampler *sampler, const WatchedAccess *access, unsigned thread) {
    SiteTarget *target = &sampler->targets[access->op->site];
    uint64_t address = access->base + (uint64_t)(int64_t)access->offsets[thread];
    if (address - target->start >= target->bytes) find_site_target(target, address);
    uint64_t offset = address - target->start - REACH_MARGIN;
    uint32_t words = (1U << (access->bytes + WORD_BYTES - 1) / WORD_BYTES) - 1;
    return (LineVisit){.line = (uint32_t)(offset >> LINE_BITS),
                       .allocation = target->serial,
                       .read = words << offset % LINE_BYTES / WORD_BYTES};
}

void log_sampled_lanes(Sampler *sampler, const Block *block, const WatchedAccess *access,
                       unsigned warp, Mask lanes) {
    const BlockSampling *sampling = &block->state->sampling;
    EACH_LANE(lane, lanes) {
        LineVisit visit = locate_lane(sampler, access, warp * WARP_LANES + lane);
        visit.wave = sampling->wave;
        visit.tick = sampling->ticks[access->first_warp + warp];
        if (access->kind != ACCESS_LOAD) visit.written = visit.read;
        if (access->kind == ACCESS_STORE) visit.read = 0;
        if (visit.line % LINE_PERIOD == SAMPLED_RESIDUE) visit_log_add(&sampler->log, visit);
    }
}

// A request's lines, each with its words in `read`, and the line of each lane.
typedef struct {
    LineVisit lines[WARP_LANES];
    uint8_t line_of[WARP_LANES], word_of[WARP_LANES];
    unsigned count;
} RequestLines;

static void find_request_lines(RequestLines *request, Sampler *sampler, const WatchedAccess *access,
                               unsigned warp) {
    uint64_t seen = 0; // a filter of the lines so far
    unsigned at = request->count = 0;
    EACH_LANE(lane, access->masks[warp]) {
        LineVisit own = locate_lane(sampler, access, warp * WARP_LANES + lane);
        LineVisit *lines = request->lines;
        if (!request->count || lines[at].line != own.line ||
            lines[at].allocation != own.allocation) {
            uint64_t bit = UINT64_C(1) << (own.line * 0x9e3779b9U >> 26);
            for (at = seen & bit ? 0 : request->count; at < request->count; at++)
                if (lines[at].line == own.line && lines[at].allocation == own.allocation) break;
            if (at == request->count) lines[request->count++] = own;
            seen |= bit;
        }
        lines[at].read |= own.read;
        request->line_of[lane] = (uint8_t)at;
        request->word_of[lane] = (uint8_t)__builtin_ctz(own.read);
    }
}

// L1 has the banks of shared memory. The counters of all 32 are kept a bit at a time.
static uint8_t count_bank_passes(const RequestLines *request) {
    enum { COUNTER_BITS = 6 };
    uint32_t planes[COUNTER_BITS] = {0}, busiest = UINT32_MAX;
    for (unsigned i = 0; i < request->count; i++) {
        for (uint32_t bit = 0, carry = request->lines[i].read; carry; bit++) {
            planes[bit] ^= carry;
            carry &= ~planes[bit];
        }
    }
    uint8_t passes = 0;
    for (unsigned bit = COUNTER_BITS; bit-- > 0;)
        if (busiest & planes[bit]) busiest &= planes[bit], passes |= 1U << bit;
    return passes;
}

static void count_atomic_rounds(LineTouch *touches, const RequestLines *request, Mask mask,
                                bool combined) {
    uint8_t lanes[WARP_LANES][WARP_LANES], sectors[WARP_LANES][LINE_SECTORS] = {0};
    memset(lanes, 0, request->count * sizeof *lanes);
    EACH_LANE(lane, mask) {
        unsigned line = request->line_of[lane], word = request->word_of[lane];
        uint8_t there = combined ? 1 : ++lanes[line][word],
                *most = &sectors[line][word / SECTOR_WORDS];
        if (there > *most) *most = there, touches[line].repeats++;
        if (there > touches[line].rounds) touches[line].rounds = there;
    }
}

static LineTouch touch_of_shared_atomic(const WatchedAccess *access, unsigned warp, uint32_t site) {
    const int32_t *offsets = access->offsets + warp * WARP_LANES;
    LineTouch touch = {.site = site, .wavefronts = 1};
    for (Mask rest = access->masks[warp], same; lane_count(rest) > touch.rounds; rest &= ~same) {
        int32_t offset = offsets[first_lane(rest)];
        same = rest & LANES_WHERE(lane, offsets[lane] == offset);
        if (lane_count(same) <= touch.rounds) continue;
        touch.rounds = (uint8_t)lane_count(same);
        touch.line = ((uint32_t)access->base + (uint32_t)offset) / WORD_BYTES;
    }
    return touch;
}

static void log_global_request(LineTouch **touches, Sampler *sampler, const WatchedAccess *access,
                               unsigned warp, uint32_t site, bool combined) {
    RequestLines request;
    find_request_lines(&request, sampler, access, warp);
    LineTouch *added = arraddnptr(*touches, request.count);
    for (unsigned i = 0; i < request.count; i++) {
        const LineVisit *line = &request.lines[i];
        added[i] = (LineTouch){.line = line->line,
                               .allocation = line->allocation,
                               .site = site,
                               .sectors = sectors_of_words(line->read)};
    }
    added->wavefronts = count_bank_passes(&request);
    if (access->kind == ACCESS_ATOMIC)
        count_atomic_rounds(added, &request, access->masks[warp], combined);
}

void log_request(Sampler *sampler, const Block *block, const WatchedAccess *access, unsigned warp) {
    BlockSampling *sampling = &block->state->sampling;
    if (sampling->sampled->sm >= sampler->launch->full_sm_count && access->kind != ACCESS_ATOMIC)
        return;
    uint32_t site = site_of_access(block, access), number = access->first_warp + warp;
    LineTouch **touches = &sampling->sampled->touches[number];
    size_t first = arrlenu(*touches);
    if (access->space == PTX_GLOBAL)
        log_global_request(touches, sampler, access, warp, site,
                           block->warps->sites[site].info->combined);
    else
        arrput(*touches, touch_of_shared_atomic(access, warp, site));
    (*touches)[first].barriers = (uint8_t)(block->state->barriers_opened - sampling->first_barrier);
    if (arrlenu(*touches) >= sampler->launch->touches_per_warp) sampling->logged &= ~(1U << number);
}
